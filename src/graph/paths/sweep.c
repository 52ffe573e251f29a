/*
 * The distances from each of a batch's origins to every vertex, from a hierarchy, on either device.
 * This is PHAST, by Delling, Goldberg, Nowatzyk and Werneck (2011).
 *
 * An origin's label (labels.c) has the climbing half of each path. The descending half is a sweep
 * down the tree, a level at a time, in which each vertex takes the least of what its edges bring
 * from above. That follows each edge once, in an order that is the same for every origin. So a
 * vertex's lanes lie side by side, and a GPU's threads read them as one run of memory.
 */
#include "graph/paths/query.h"

bool sweep_batch(Query *query)
{
    Workspace *device = query->assignment->device;
    const Hierarchy *hierarchy = query->terrain.hierarchy;
    const Skeleton *skeleton = &hierarchy->on_device;
    Search *search = &query->search;
    size_t lanes = search->lane_count;
    Sweep sweep = {.weights =
                       query->weights +
                       weights_offset(skeleton, query->terrain.is_transposed ? UPWARD : DOWNWARD),
                   .lane_count = search->lane_count,
                   .by_rank = ALLOCATE(device, double, search->state_count),
                   .distances = ALLOCATE(device, double, search->state_count)};
    bool done = sweep.by_rank && sweep.distances &&
                labels_make(query, true, search->seeds, lanes, &sweep.seeds) &&
                RUN_PASS(device, clear_swept, &sweep, search->state_count) &&
                RUN_PASS(device, enter_label, &sweep, lanes * skeleton->height);
    const Level *levels = hierarchy->contraction.levels;
    for (uint32_t level = skeleton->height; done && level-- > 0;) {
        sweep.first_place = levels[level].first_place;
        done = RUN_PASS(device, sweep_vertex, &sweep,
                        (levels[level + 1].first_place - sweep.first_place) * lanes);
    }
    done = done && RUN_PASS(device, read_swept, &sweep, search->state_count);
    RELEASE(device, sweep.by_rank, sweep.seeds.ancestors, sweep.seeds.distances);
    search->distances = sweep.distances;
    return done;
}
