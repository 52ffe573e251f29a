/* Takes the place of kernels/ in a build without nvcc. */
#include <stdio.h>

#include "engine/device/gpu.h"

int gpu_count(char *problem, size_t size)
{
    snprintf(problem, size, "irregpu was built without CUDA; rebuild it with nvcc 12 or later");
    return 0;
}

void gpu_start(Device *device)
{
    gpu_count(device->status.problem, sizeof device->status.problem);
}

bool gpu_pin(Device *device, void *memory, size_t bytes)
{
    (void)device, (void)memory, (void)bytes;
    return false;
}

void gpu_unpin(Device *device, void *memory)
{
    (void)device, (void)memory;
}

bool gpu_is_broken(void)
{
    return false;
}

bool gpu_finds_pageable(const Device *device, const void *memory)
{
    (void)device, (void)memory;
    return true;
}
