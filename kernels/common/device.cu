/* A GPU as a device: its context, a stream for each job, and pooled memory. */
#include <atomic>
#include <cstdio>

#include "common/launch.cuh"
#include "engine/device/gpu.h"
#include "engine/device/staged_copy.h"

namespace
{

struct Driver {
    cudaMemPool_t pool;
    int multiprocessors;
    size_t max_pitch;
};

std::atomic<bool> broken;

const Driver &driver_of(const Device *device)
{
    return *static_cast<const Driver *>(device->driver);
}

bool open_stream(Workspace *workspace, void **stream)
{
    cudaStream_t created = nullptr;
    bool opened =
        gpu_check(workspace, cudaSetDevice(workspace_device(workspace)->status.ordinal)) &&
        gpu_check(workspace, cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
    *stream = created;
    return opened;
}

bool finish(Workspace *workspace)
{
    return gpu_check(workspace, cudaStreamSynchronize(gpu_stream(workspace)));
}

void close_stream(Workspace *workspace)
{
    finish(workspace);
    cudaStreamDestroy(gpu_stream(workspace));
}

bool zero(Workspace *workspace, void *memory, size_t bytes)
{
    return gpu_check(workspace, cudaMemsetAsync(memory, 0, bytes, gpu_stream(workspace)));
}

void release(Device *device, Workspace *workspace, void *memory, size_t /* bytes */)
{
    if (workspace) {
        gpu_check(workspace, cudaFreeAsync(memory, gpu_stream(workspace)));
        return;
    }
    /* Waits, since the room is wanted at once, on another stream. */
    cudaSetDevice(device->status.ordinal);
    cudaFreeAsync(memory, cudaStreamPerThread);
    cudaStreamSynchronize(cudaStreamPerThread);
}

size_t footprint(size_t bytes)
{
    return bytes;
}

void *allocate(Workspace *workspace, size_t bytes, bool zeroed)
{
    Device *device = workspace_device(workspace);
    void *memory = nullptr;
    cudaError_t result =
        cudaMallocFromPoolAsync(&memory, bytes, driver_of(device).pool, gpu_stream(workspace));
    if (result == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        return nullptr;
    }
    if (!gpu_check(workspace, result))
        return nullptr;
    if (zeroed && !zero(workspace, memory, bytes)) {
        release(device, workspace, memory, bytes);
        return nullptr;
    }
    return memory;
}

bool copy(Workspace *workspace, const Copy *copy)
{
    cudaStream_t stream = gpu_stream(workspace);
    cudaError_t result = cudaSuccess;
    size_t max_pitch = driver_of(workspace_device(workspace)).max_pitch;
    if (copy->height > 1 && copy->to_pitch <= max_pitch && copy->from_pitch <= max_pitch)
        result = cudaMemcpy2DAsync(copy->to, copy->to_pitch, copy->from, copy->from_pitch,
                                   copy->width, copy->height, cudaMemcpyDefault, stream);
    else
        for (size_t run = 0; run < copy->height && result == cudaSuccess; run++)
            result = cudaMemcpyAsync(static_cast<char *>(copy->to) + run * copy->to_pitch,
                                     static_cast<const char *>(copy->from) + run * copy->from_pitch,
                                     copy->width, cudaMemcpyDefault, stream);
    return gpu_check(workspace, result) && finish(workspace);
}

uint64_t pooled_bytes(Device *device)
{
    uint64_t reserved = 0;
    uint64_t used = 0;
    cudaMemPoolGetAttribute(driver_of(device).pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    cudaMemPoolGetAttribute(driver_of(device).pool, cudaMemPoolAttrUsedMemCurrent, &used);
    return reserved - LESSER(used, reserved);
}

void trim(Device *device)
{
    cudaMemPoolTrimTo(driver_of(device).pool, 0);
}

const DeviceOps gpu_device_ops = {open_stream,
                                  finish,
                                  close_stream,
                                  footprint,
                                  allocate,
                                  release,
                                  zero,
                                  copy,
                                  staged_copy,
                                  gpu_accumulate,
                                  gpu_accumulate_pairs,
                                  gpu_sort_pairs,
                                  gpu_sort_unique,
                                  pooled_bytes,
                                  trim};

/* Asking about any kernel tells whether this build has code that the card can run. */
__global__ void probe_kernel()
{
}

cudaError_t create_pool(int ordinal, cudaMemPool_t *pool)
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal;
    cudaError_t result = cudaMemPoolCreate(pool, &properties);
    uint64_t keep_until_trimmed = UINT64_MAX;
    return result != cudaSuccess ? result
                                 : cudaMemPoolSetAttribute(*pool, cudaMemPoolAttrReleaseThreshold,
                                                           &keep_until_trimmed);
}

cudaError_t start(Device *device, Driver *driver)
{
    DeviceStatus *status = &device->status;
    cudaDeviceProp card;
    cudaError_t result = cudaGetDeviceProperties(&card, status->ordinal);
    if (result != cudaSuccess)
        return result;
    snprintf(status->name, sizeof status->name, "%.*s", int{sizeof status->name} - 1, card.name);
    status->memory_total = card.totalGlobalMem;
    device->is_integrated = card.integrated;
    driver->multiprocessors = card.multiProcessorCount;
    driver->max_pitch = card.memPitch;
    if (!card.cooperativeLaunch || !card.memoryPoolsSupported)
        return cudaErrorNotSupported;

    cudaFuncAttributes attributes;
    result = cudaSetDevice(status->ordinal);
    if (result == cudaSuccess)
        result = cudaFuncGetAttributes(&attributes, probe_kernel);
    return result == cudaSuccess ? create_pool(status->ordinal, &driver->pool) : result;
}

} // namespace

cudaStream_t gpu_stream(const Workspace *workspace)
{
    cudaSetDevice(workspace_device(workspace)->status.ordinal);
    return static_cast<cudaStream_t>(workspace_stream(workspace));
}

int gpu_multiprocessors(const Workspace *workspace)
{
    return driver_of(workspace_device(workspace)).multiprocessors;
}

bool gpu_check(Workspace *workspace, cudaError_t result)
{
    if (result == cudaSuccess)
        return true;
    cudaGetLastError(); /* or CUB would report it again, for its own next call */
    Error error = error_make(SQLSTATE_OUT_OF_MEMORY, "out of GPU memory");
    if (result != cudaErrorMemoryAllocation) {
        broken = true;
        error = error_make(SQLSTATE_SYSTEM_ERROR, "CUDA failed: %s", cudaGetErrorString(result));
        error_hint(&error, "The next call starts a new engine. If it fails too, check the GPU with "
                           "nvidia-smi, or set irregpu.device to cpu.");
    }
    return monitor_fail(workspace_monitor(workspace), &error);
}

bool gpu_is_broken(void)
{
    return broken;
}

int gpu_count(char *problem, size_t size)
{
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaSuccess)
        return count;
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        snprintf(problem, size, "no NVIDIA driver is installed");
    else if (result == cudaErrorInsufficientDriver)
        snprintf(problem, size, "the NVIDIA driver supports CUDA %d.%d, but this build needs %d",
                 driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    else
        snprintf(problem, size, "CUDA reports: %s", cudaGetErrorString(result));
    return 0;
}

void gpu_start(Device *device)
{
    static Driver drivers[MAX_GPUS];
    Driver *driver = &drivers[device->status.ordinal];
    cudaError_t result = start(device, driver);
    if (result == cudaSuccess) {
        device->driver = driver;
        device->ops = &gpu_device_ops;
    } else {
        cudaGetLastError();
        snprintf(device->status.problem, sizeof device->status.problem, "CUDA reports: %s",
                 cudaGetErrorString(result));
    }
}

bool gpu_pin(Device *device, void *memory, size_t bytes)
{
    cudaSetDevice(device->status.ordinal);
    if (cudaHostRegister(memory, bytes, cudaHostRegisterPortable) == cudaSuccess)
        return true;
    cudaGetLastError();
    return false;
}

void gpu_unpin(Device *device, void *memory)
{
    cudaSetDevice(device->status.ordinal);
    cudaHostUnregister(memory);
}

bool gpu_finds_pageable(const Device *device, const void *memory)
{
    cudaSetDevice(device->status.ordinal);
    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, memory) == cudaSuccess)
        return attributes.type == cudaMemoryTypeUnregistered;
    cudaGetLastError();
    return false;
}
