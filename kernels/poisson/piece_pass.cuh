/* The passes of poisson/cell_pass.h on a GPU: a block to a piece, and then a block to a grid. */
#pragma once

#include "common/launch.cuh"
#include "poisson/cell_pass.h"

/* Thread i leaves the block's term i in `out`. */
template <int sums, int count> __device__ void combine_in_block(Terms own, Terms *out)
{
    __shared__ double of_warps[count][PIECE_THREADS / WARP];
#pragma unroll
    for (int i = 0; i < count; i++) {
        for (int distance = WARP / 2; distance; distance /= 2)
            own.of[i] =
                combine_term(own.of[i], __shfl_down_sync(ALL_LANES, own.of[i], distance), i < sums);
        if (threadIdx.x % WARP == 0)
            of_warps[i][threadIdx.x / WARP] = own.of[i];
    }
    __syncthreads();
    if (threadIdx.x >= count)
        return;
    double total = 0;
    for (double part : of_warps[threadIdx.x])
        total = combine_term(total, part, static_cast<int>(threadIdx.x) < sums);
    out->of[threadIdx.x] = total;
}

template <typename Step, typename Arguments, int sums, int count>
__global__ void __launch_bounds__(PIECE_THREADS, 4)
    piece_kernel(const __grid_constant__ Arguments arguments, const Pieces pieces)
{
    Terms own = {};
    Step::run(&arguments, piece_at(&pieces, blockIdx.x, GPU_PIECE_CELLS), &own);
    if constexpr (count > 0)
        combine_in_block<sums, count>(own, &pieces.partial[blockIdx.x]);
}

template <int sums, int count>
__global__ void __launch_bounds__(PIECE_THREADS) total_kernel(Pieces pieces, uint32_t per_grid)
{
    const Terms *partial = pieces.partial + size_t{blockIdx.x} * per_grid;
    Terms own = {};
#pragma unroll 4
    for (uint32_t piece = threadIdx.x; piece < per_grid; piece += PIECE_THREADS)
        combine_terms(&own, &partial[piece], sums, count);
    combine_in_block<sums, count>(own, &pieces.totals[blockIdx.x]);
}

template <typename Step, typename Arguments, int sums, int count>
bool piece_pass(Workspace *workspace, const Arguments *arguments, Pieces pieces)
{
    uint32_t per_grid = divide_up(pieces.grid_cells, GPU_PIECE_CELLS);
    if (per_grid == 1)
        pieces.partial = pieces.totals;
    bool launched = launch(workspace, piece_kernel<Step, Arguments, sums, count>,
                           pieces.grids * per_grid, PIECE_THREADS, *arguments, pieces);
    if constexpr (count > 0)
        if (launched && per_grid > 1)
            return launch(workspace, total_kernel<sums, count>, pieces.grids, PIECE_THREADS, pieces,
                          per_grid);
    return launched;
}

#define DEFINE_GPU_PIECE_PASS(step, Type)                                                          \
    DEFINE_STEP(step##_piece, Type)                                                                \
    PIECE_SIGNATURE(gpu_##step, Type)                                                              \
    {                                                                                              \
        return piece_pass<step##_piece_step, Type, step##_sums, step##_terms>(workspace,           \
                                                                              arguments, pieces);  \
    }
