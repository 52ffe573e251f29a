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

/* The default memory limit. Half is left to PostgreSQL, and the CPU shares the rest equally with
 * integrated GPUs. */
static inline uint64_t default_share_of_host(uint64_t host_bytes, unsigned integrated_gpus)
{
    return host_bytes / 2 / (1 + integrated_gpus);
}

/* A card's default memory limit. A tenth is left for the CUDA context. */
static inline uint64_t default_share_of_card(uint64_t card_bytes)
{
    return card_bytes - card_bytes / 10;
}
