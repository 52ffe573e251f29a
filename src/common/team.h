/*
 * Work on one item by a team: a block of a GPU, or one thread of the CPU. All its members take the
 * same branches, except within FOR_EACH_IN_TEAM. Sums are integers, so their order cannot show.
 */
#pragma once

#include "common/portable.h"

#define TEAM_THREADS 128
#define MOST_TEAM_SUMS 24

#define TEAM_MEMBERS GPU_OR_CPU(TEAM_THREADS, 1)
#define TEAM_MEMBER GPU_OR_CPU(threadIdx.x, 0)

#define FOR_EACH_IN_TEAM(i, count)                                                                 \
    for (uint32_t i = TEAM_MEMBER; (i) < (count); (i) += TEAM_MEMBERS)

/* Declares a variable of which the whole team has one copy. */
#define TEAM_SHARED GPU_OR_CPU(__shared__, )

/* True for one member, which writes the item's result. */
PORTABLE bool leads_team(void)
{
    return GPU_OR_CPU(threadIdx.x == 0, true);
}

/* Waits until all members have come here, and shows each what the others have written. */
PORTABLE void team_wait(void)
{
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

/*
 * Waits for all members, and gives each one that has an item the next place of a list, in the order
 * of the members. Each has its own copy of the list's length.
 */
PORTABLE uint32_t team_append(bool has_item, uint32_t *length)
{
    uint32_t place = *length;
#ifdef __CUDA_ARCH__
    __shared__ uint32_t of_warps[TEAM_THREADS / 32];
    uint32_t lanes = __ballot_sync(~0U, has_item);
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = __popc(lanes);
    __syncthreads();
    place += __popc(lanes & ((1U << threadIdx.x % 32) - 1));
    for (uint32_t warp = 0; warp < TEAM_THREADS / 32; warp++) {
        place += warp < threadIdx.x / 32 ? of_warps[warp] : 0;
        *length += of_warps[warp];
    }
    __syncthreads();
#else
    *length += has_item;
#endif
    return place;
}

/* Replaces each member's parts with the whole team's sums. */
PORTABLE void team_add(int64_t *sums, int count)
{
#ifdef __CUDA_ARCH__
    __shared__ int64_t of_warps[TEAM_THREADS / 32][MOST_TEAM_SUMS];
#pragma unroll
    for (int i = 0; i < count; i++) {
        for (int distance = 16; distance; distance /= 2)
            sums[i] += __shfl_down_sync(~0U, sums[i], distance);
        if (threadIdx.x % 32 == 0)
            of_warps[threadIdx.x / 32][i] = sums[i];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < count; i++) {
        sums[i] = 0;
        for (int warp = 0; warp < TEAM_THREADS / 32; warp++)
            sums[i] += of_warps[warp][i];
    }
    __syncthreads();
#else
    (void)sums, (void)count;
#endif
}
