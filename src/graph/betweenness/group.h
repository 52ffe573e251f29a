/*
 * The threads that share one vertex's links. On a GPU that is a thread, a warp or a whole team, by
 * the number of links. On the CPU it is always one thread.
 */
#pragma once

#include "common/atomics.h"
#include "common/team.h"

#define WARP_THREADS 32

typedef struct Group {
    uint32_t rank;
    uint32_t size;
} Group;

typedef struct GroupTotal {
    uint64_t sum;
    int32_t greatest;
} GroupTotal;

/* All members call it together, each with its own part, and all get the same. */
PORTABLE GroupTotal total_of_group(Group group, GroupTotal own)
{
#ifdef __CUDA_ARCH__
    if (group.size == 1)
        return own;
    for (int distance = WARP_THREADS / 2; distance; distance /= 2) {
        own.sum += __shfl_xor_sync(~0U, own.sum, distance);
        own.greatest = max(own.greatest, __shfl_xor_sync(~0U, own.greatest, distance));
    }
    if (group.size == WARP_THREADS)
        return own;
    __shared__ GroupTotal of_warps[TEAM_THREADS / WARP_THREADS];
    if (group.rank % WARP_THREADS == 0)
        of_warps[group.rank / WARP_THREADS] = own;
    __syncthreads();
    own = of_warps[0];
    for (int warp = 1; warp < TEAM_THREADS / WARP_THREADS; warp++) {
        own.sum += of_warps[warp].sum;
        own.greatest = max(own.greatest, of_warps[warp].greatest);
    }
    __syncthreads();
#else
    (void)group;
#endif
    return own;
}
