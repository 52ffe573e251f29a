/* Launches for the sampler, whose blocks keep tables as long as the topics in shared memory. */
#pragma once

#include "common/launch.cuh"
#include "lda/ops.h"

constexpr unsigned MOST_THREADS = 1024;
constexpr unsigned LARGE_PIECE_THREADS = 256;
constexpr unsigned SMALL_PIECE_THREADS = 64;

/* Items for a launch. If there is a counter, blocks take them from it. */
struct Share {
    uint32_t first;
    uint32_t end;
    uint32_t *counter;
};

struct BlockShape {
    unsigned threads; /* preferred */
    size_t table_bytes;
    size_t bytes_per_thread;
};

using BlockKernel = void (*)(Sweep, Share);

/* One wave of blocks, which loop over the items. Large tables get more threads to share them. */
bool launch_blocks(Workspace *workspace, BlockKernel kernel, const Sweep *sweep, Share share,
                   BlockShape shape);

/* Once for the chunk's large pieces, and once for the rest. `counters` has two zeros, or is null.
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

template <typename Number> __device__ Number sum_up_to_lane(Number number)
{
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        Number below = __shfl_up_sync(ALL_LANES, number, distance);
        number += threadIdx.x % WARP >= distance ? below : 0;
    }
    return number;
}
