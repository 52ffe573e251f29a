/* Launches for the sampler's kernels, whose blocks keep a table by topic in shared memory. */
#pragma once

#include "common/launch.cuh"
#include "lda/ops.h"

constexpr unsigned MAX_BLOCK_THREADS = 1024;
constexpr unsigned LARGE_PIECE_THREADS = 256;
constexpr unsigned SMALL_PIECE_THREADS = 64;

/* The items of a launch. If there is a counter, blocks take their next item from it. */
struct ItemRange {
    uint32_t first;
    uint32_t end;
    uint32_t *counter;
};

struct BlockShape {
    unsigned threads; /* preferred */
    size_t table_bytes;
    size_t bytes_per_thread;
};

using BlockKernel = void (*)(Sweep, ItemRange);

/* Launches one wave of blocks, which loop over the items. A larger table gets more threads. */
bool launch_blocks(Workspace *workspace, BlockKernel kernel, const Sweep *sweep, ItemRange share,
                   BlockShape shape);

/*
 * Launches once for the large pieces and once for the rest. `counters` has two zeros, or is null.
 */
bool launch_on_pieces(Workspace *workspace, BlockKernel kernel, const Sweep *sweep,
                      uint32_t *counters, size_t table_bytes, size_t bytes_per_thread);

#define FOR_EACH_IN_BLOCK(i, count) for (uint32_t i = threadIdx.x; (i) < (count); (i) += blockDim.x)
#define FOR_EACH_IN_SHARE(item, share)                                                             \
    for (uint32_t item = (share).first + blockIdx.x; (item) < (share).end; (item) += gridDim.x)

template <typename Cell> __device__ Cell *shared_table()
{
    extern __shared__ uint4 shared_cells[];
    return reinterpret_cast<Cell *>(shared_cells);
}

inline __device__ uint32_t *zeroed_table(uint32_t cells)
{
    uint32_t *table = shared_table<uint32_t>();
    FOR_EACH_IN_BLOCK (cell, cells)
        table[cell] = 0;
    __syncthreads();
    return table;
}

template <typename Number> __device__ Number warp_prefix_sum(Number number)
{
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        Number below = __shfl_up_sync(ALL_LANES, number, distance);
        number += threadIdx.x % WARP >= distance ? below : 0;
    }
    return number;
}
