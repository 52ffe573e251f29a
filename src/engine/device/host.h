/* What this machine, or the container on it, gives the engine. */
#pragma once

#include "common/portable.h"

unsigned host_cores(void);
uint64_t host_memory_bytes(void);
void host_processor_name(char *name, size_t size);
