/* Work within a warp. */
#pragma once

#include "common/launch.cuh"

__device__ inline unsigned lane_id()
{
    return threadIdx.x % WARP;
}

/* All lanes call it together, and each gets all their values combined. */
template <typename Number, typename Combine>
__device__ Number across_warp(Number value, Combine combine)
{
    for (unsigned step = WARP / 2; step > 0; step /= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, step));
    return value;
}
