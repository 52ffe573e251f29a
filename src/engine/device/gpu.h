/* The CUDA driver as the engine sees it: kernels/common/ has it, or no_cuda.c stands in. */
#pragma once

#include "engine/device.h"

BEGIN_C_LINKAGE

/* How many GPUs there are. With none, `problem` says why. */
int gpu_count(char *problem, size_t size);

/* Creates the context for device->status.ordinal, or fills in device->status.problem. */
void gpu_start(Device *device);

/* Lets GPUs reach host memory directly. Copies work without it, more slowly. */
bool gpu_pin(Device *device, void *memory, size_t bytes);
void gpu_unpin(Device *device, void *memory);

/* Whether the memory is the host's, and not pinned. */
bool gpu_finds_pageable(const Device *device, const void *memory);

/* True after an error that only a new process recovers from. */
bool gpu_is_broken(void);

END_C_LINKAGE
