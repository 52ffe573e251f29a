/*
 * Edge-balanced work. The arcs of a list of vertices are numbered consecutively, and each warp
 * takes an equal run of those numbers, whether it falls within one hub or across many leaves.
 */
#pragma once

#include "common/warp.cuh"

struct ArcRun {
    uint32_t begin;
    uint32_t end;
};

__device__ inline ArcRun run_of_warp(uint32_t warp, uint32_t warps, uint32_t arcs)
{
    uint32_t share = (arcs + warps * WARP - 1) / (warps * WARP) * WARP;
    uint32_t begin = min(warp * share, arcs);
    return {begin, min(begin + share, arcs)};
}

/* The last of `count` ascending starts that is at most `arc`, probing with all lanes at once. */
__device__ inline uint32_t find_owner(const uint32_t *starts, uint32_t count, uint32_t arc)
{
    uint32_t low = 0;
    while (count > 1) {
        uint32_t step = (count + WARP - 1) / WARP;
        uint32_t offset = lane_id() * step;
        bool before = offset < count && starts[low + offset] <= arc;
        uint32_t skipped = (__popc(__ballot_sync(ALL_LANES, before)) - 1) * step;
        low += skipped;
        count = min(step, count - skipped);
    }
    return low;
}

/*
 * Walks a run with a whole warp, 32 owners at a time. `starts` has each owner's first arc number.
 * load(owner) reads what a lane should hold about its owner, and wanted(held) gives the lanes whose
 * owners are not to be skipped. Then all lanes call visit(active, arc, first_owner, owner_lane,
 * held) together, and may shuffle `held`.
 */
template <typename Load, typename Wanted, typename Visit>
__device__ void walk_run(ArcRun run, const uint32_t *starts, uint32_t owners, Load load,
                         Wanted wanted, Visit visit)
{
    if (run.begin == run.end)
        return;
    uint32_t next = run.begin;
    for (uint32_t first = find_owner(starts, owners, next); next < run.end; first += WARP) {
        uint32_t owner = first + lane_id();
        uint32_t start = owner < owners ? starts[owner] : UINT32_MAX;
        uint32_t stop = first + WARP < owners ? min(starts[first + WARP], run.end) : run.end;
        auto held = load(min(owner, owners - 1));
        unsigned wanted_lanes = wanted(held);
        for (; next < stop; next += WARP) {
            if (wanted_lanes != ALL_LANES) {
                unsigned current = __popc(__ballot_sync(ALL_LANES, start <= next)) - 1;
                unsigned ahead = wanted_lanes >> current << current;
                if (!ahead)
                    break;
                next = max(next, __shfl_sync(ALL_LANES, start, __ffs(static_cast<int>(ahead)) - 1));
                if (next >= stop)
                    break;
            }
            uint32_t arc = next + lane_id();
            unsigned owner_lane = 0;
            for (unsigned step = WARP / 2; step > 0; step /= 2)
                if (__shfl_sync(ALL_LANES, start, owner_lane + step) <= arc)
                    owner_lane += step;
            visit(arc < stop && (wanted_lanes >> owner_lane & 1), arc, first, owner_lane, held);
        }
        next = stop;
    }
}
