/* What this machine, or the container on it, gives the engine. */
#pragma once

#include "common/portable.h"

typedef struct HostLimits {
    uint64_t cores;
    uint64_t memory_bytes;
} HostLimits;

HostLimits host_limits(void);

/* Lowers them to those of the control groups that a file such as /proc/self/cgroup lists. */
HostLimits host_limits_within_cgroups(HostLimits limits, const char *membership, const char *mount);

void host_processor_name(char *name, size_t size);
