/* What every kernel launcher needs: the job's stream, error checks, and the passes of pass.h. */
#pragma once

#include <cuda_runtime.h>

#include "engine/pass.h"

constexpr unsigned WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;
constexpr unsigned PASS_THREADS = 256;

/* Also makes the job's GPU the calling thread's current one. */
cudaStream_t gpu_stream(const Workspace *workspace);
int gpu_multiprocessors(const Workspace *workspace);

/* True on success; otherwise it fails the job. */
bool gpu_check(Workspace *workspace, cudaError_t result);

bool gpu_accumulate(Workspace *workspace, uint32_t *numbers, size_t count);
bool gpu_accumulate_pairs(Workspace *workspace, int64_t *pairs, size_t count);
bool gpu_sort_pairs(Workspace *workspace, uint64_t *keys, uint32_t *values, size_t count, int bits);
bool gpu_sort_unique(Workspace *workspace, uint64_t *keys, size_t *count, int bits);

template <typename... Parameters, typename... Arguments>
bool launch_with_shared(Workspace *workspace, void (*kernel)(Parameters...), dim3 blocks,
                        unsigned threads, size_t shared_bytes, Arguments... arguments)
{
    if (blocks.x == 0)
        return true;
    cudaLaunchConfig_t shape = {blocks, threads, shared_bytes, gpu_stream(workspace), nullptr, 0};
    return gpu_check(workspace, cudaLaunchKernelEx(&shape, kernel, arguments...));
}

template <typename... Parameters, typename... Arguments>
bool launch(Workspace *workspace, void (*kernel)(Parameters...), dim3 blocks, unsigned threads,
            Arguments... arguments)
{
    return launch_with_shared(workspace, kernel, blocks, threads, 0, arguments...);
}

template <typename Step, typename Arguments>
__global__ void index_kernel(const __grid_constant__ Arguments arguments, size_t count)
{
    size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (index < count)
        Step::run(&arguments, index);
}

template <typename Step, typename Arguments>
bool index_pass(Workspace *workspace, const Arguments *arguments, size_t count)
{
    return launch(workspace, index_kernel<Step, Arguments>, divide_up(count, PASS_THREADS),
                  PASS_THREADS, *arguments, count);
}

/* A thread takes `grain` items in a row. With a grain of 0, one wave of threads strides over all.
 */
template <typename Step, typename Arguments, unsigned grain>
__global__ void span_kernel(const __grid_constant__ Arguments arguments, size_t count)
{
    size_t thread = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if constexpr (grain == 0)
        Step::run(&arguments, Span{thread, count, size_t{gridDim.x} * blockDim.x});
    else if (thread * grain < count)
        Step::run(&arguments, Span{thread * grain, LESSER((thread + 1) * grain, count), 1});
}

template <typename Step, typename Arguments, unsigned grain>
bool span_pass(Workspace *workspace, const Arguments *arguments, size_t count)
{
    size_t blocks = divide_up(count, GREATER(grain, 1) * PASS_THREADS);
    size_t wave = size_t{8} * gpu_multiprocessors(workspace);
    return launch(workspace, span_kernel<Step, Arguments, grain>,
                  grain == 0 ? LESSER(blocks, wave) : blocks, PASS_THREADS, *arguments, count);
}

constexpr unsigned BLOCKS_PER_CHUNK = 32;

template <typename Step, typename Arguments>
__global__ void row_kernel(Arguments arguments, const Chunk *chunks)
{
    const Chunk chunk = chunks[blockIdx.x / BLOCKS_PER_CHUNK];
    for (uint32_t row = blockIdx.x % BLOCKS_PER_CHUNK * blockDim.x + threadIdx.x; row < chunk.rows;
         row += BLOCKS_PER_CHUNK * blockDim.x)
        Step::run(&arguments, &chunk, row);
}

template <typename Step, typename Arguments>
bool row_pass(Workspace *workspace, const Arguments *arguments, const Input *input)
{
    return launch(workspace, row_kernel<Step, Arguments>, input->chunk_count * BLOCKS_PER_CHUNK,
                  PASS_THREADS, *arguments, input->device_chunks);
}

/* Wraps a portable step function in the type `<step>_step`, which a pass takes. */
#define DEFINE_STEP(step, Type)                                                                    \
    struct step##_step {                                                                           \
        template <typename... Item>                                                                \
        static __device__ void run(const Type *arguments, Item... item)                            \
        {                                                                                          \
            step(arguments, item...);                                                              \
        }                                                                                          \
    };

#define DEFINE_GPU_PASS(kind, ...) DEFINE_GPU_##kind##_PASS(__VA_ARGS__)

#define DEFINE_GPU_INDEX_PASS(step, Type)                                                          \
    DEFINE_STEP(step, Type)                                                                        \
    INDEX_SIGNATURE(gpu_##step, Type)                                                              \
    {                                                                                              \
        return index_pass<step##_step>(workspace, arguments, count);                               \
    }

#define DEFINE_GPU_SPAN_PASS(step, Type, cpu_grain, grain)                                         \
    DEFINE_STEP(step, Type)                                                                        \
    SPAN_SIGNATURE(gpu_##step, Type)                                                               \
    {                                                                                              \
        return span_pass<step##_step, Type, grain>(workspace, arguments, count);                   \
    }

#define DEFINE_GPU_ROW_PASS(step, Type)                                                            \
    DEFINE_STEP(step, Type)                                                                        \
    ROW_SIGNATURE(gpu_##step, Type)                                                                \
    {                                                                                              \
        return row_pass<step##_step>(workspace, arguments, input);                                 \
    }

#define DEFINE_GPU_TEAM_PASS(step, Type)                                                           \
    static __global__ void __launch_bounds__(TEAM_THREADS)                                         \
        step##_kernel(const __grid_constant__ Type arguments)                                      \
    {                                                                                              \
        step(&arguments, blockIdx.x);                                                              \
    }                                                                                              \
    TEAM_SIGNATURE(gpu_##step, Type)                                                               \
    {                                                                                              \
        return launch(workspace, step##_kernel, count, TEAM_THREADS, *arguments);                  \
    }
