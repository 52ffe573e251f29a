/* The passes of engine/sum.h on a GPU: one kernel sums each block, and a second each segment. */
#pragma once

#include "common/launch.cuh"
#include "engine/sum.h"

/* Each warp combines its threads' terms by a tree. Then thread i combines the warps' term i. */
template <int added, int count, int threads>
__device__ void combine_in_block(SumTerms own, SumTerms *out)
{
    __shared__ double of_warps[count][threads / WARP];
#pragma unroll
    for (int i = 0; i < count; i++) {
        for (int distance = WARP / 2; distance; distance /= 2)
            own.of[i] = combine_term(own.of[i], __shfl_down_sync(ALL_LANES, own.of[i], distance),
                                     i < added);
        if (threadIdx.x % WARP == 0)
            of_warps[i][threadIdx.x / WARP] = own.of[i];
    }
    __syncthreads();
    if (threadIdx.x >= count)
        return;
    double total = 0;
    for (double part : of_warps[threadIdx.x])
        total = combine_term(total, part, static_cast<int>(threadIdx.x) < added);
    out->of[threadIdx.x] = total;
}

template <typename Step, typename Arguments, int added, int count>
__global__ void __launch_bounds__(SUM_THREADS, 4)
    sum_kernel(const __grid_constant__ Arguments arguments, const Sums sums)
{
    SumTerms own = {};
    Step::run(&arguments, sum_block_at(&sums, blockIdx.x, GPU_SUM_BLOCK), &own);
    if constexpr (count > 0)
        combine_in_block<added, count, SUM_THREADS>(own, &sums.partial[blockIdx.x]);
}

/* One block totals a segment, and waits for each round of loads. A long segment gets a wide one. */
constexpr int WIDE_THREADS = 1024;

template <int added, int count, int threads>
__global__ void __launch_bounds__(threads) total_kernel(Sums sums, uint32_t per_segment)
{
    const SumTerms *partial = sums.partial + size_t{blockIdx.x} * per_segment;
    SumTerms own = {};
#pragma unroll 4
    for (uint32_t block = threadIdx.x; block < per_segment; block += threads)
        combine_terms(&own, &partial[block], added, count);
    combine_in_block<added, count, threads>(own, &sums.totals[blockIdx.x]);
}

template <typename Step, typename Arguments, int added, int count>
bool sum_pass(Workspace *workspace, const Arguments *arguments, Sums sums)
{
    uint32_t per_segment = blocks_per_segment(sums.items, GPU_SUM_BLOCK);
    if (per_segment == 1)
        sums.partial = sums.totals;
    bool launched = launch(workspace, sum_kernel<Step, Arguments, added, count>,
                           sums.segments * per_segment, SUM_THREADS, *arguments, sums);
    if constexpr (count > 0) {
        if (launched && per_segment > WIDE_THREADS)
            return launch(workspace, total_kernel<added, count, WIDE_THREADS>, sums.segments,
                          WIDE_THREADS, sums, per_segment);
        if (launched && per_segment > 1)
            return launch(workspace, total_kernel<added, count, SUM_THREADS>, sums.segments,
                          SUM_THREADS, sums, per_segment);
    }
    return launched;
}

#define DEFINE_GPU_SUM_PASS(step, Type)                                                            \
    DEFINE_STEP(step##_block, Type)                                                                \
    SUM_SIGNATURE(gpu_##step, Type)                                                                \
    {                                                                                              \
        return sum_pass<step##_block_step, Type, step##_added, step##_terms>(workspace, arguments, \
                                                                             sums);                \
    }
