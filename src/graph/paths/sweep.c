/*
 * The distances from each of a batch's origins to every vertex, from a hierarchy, on either device.
 * This is PHAST, by Delling, Goldberg, Nowatzyk and Werneck (2011).
 *
 * An origin's label (labels.c) has the climbing half of each path. The descending half is a sweep
 * down the tree, in which each vertex takes the least of what its edges bring from above. That
 * follows each edge once, in an order that is the same for every origin.
 *
 * A GPU takes a level of the tree at a time. A vertex's lanes lie side by side there, so that its
 * threads read them as one run of memory. A thread of the CPU takes one lane through all the ranks,
 * from the highest. Its vertex's ancestors are then the last that it has seen at each depth.
 */
#include "graph/paths/query.h"

static void sweep_lane(const void *context, size_t lane)
{
    const Sweep *sweep = context;
    const Skeleton *skeleton = &sweep->seeds.skeleton;
    const uint32_t *ancestors = sweep->seeds.ancestors + lane * skeleton->height;
    const double *label = sweep->seeds.distances + lane * skeleton->height;
    double *by_rank = sweep->by_rank + lane * sweep->lane_stride;
    double by_depth[MAX_TREE_HEIGHT] = {0};
    for (uint32_t rank = skeleton->vertex_count; rank-- > 0;) {
        TreeNode node = skeleton->nodes[rank];
        double least = ancestors[node.depth] == rank ? label[node.depth] : INFINITE_COST;
        for (uint32_t edge = node.first_edge; edge < node.first_edge + node.degree; edge++)
            least = LESSER(by_depth[skeleton->edge_depths[edge]] + sweep->weights[edge], least);
        by_rank[rank] = by_depth[node.depth] = least;
    }
}

static bool sweep_levels(Workspace *gpu, Sweep sweep, const Level *levels)
{
    const Skeleton *skeleton = &sweep.seeds.skeleton;
    size_t lanes = sweep.lane_count;
    bool done = RUN_PASS(gpu, clear_swept, &sweep, lanes * skeleton->vertex_count) &&
                RUN_PASS(gpu, enter_label, &sweep, lanes * skeleton->height);
    for (uint32_t level = skeleton->height; done && level-- > 0;) {
        sweep.first_place = levels[level].first_place;
        done = RUN_PASS(gpu, sweep_vertex, &sweep,
                        (levels[level + 1].first_place - sweep.first_place) * lanes);
    }
    return done;
}

bool sweep_batch(Query *query)
{
    Workspace *device = query->assignment->device;
    const Hierarchy *hierarchy = query->terrain.hierarchy;
    Search *search = &query->search;
    size_t lanes = search->lane_count;
    bool is_on_gpu = workspace_is_gpu(device);
    Direction descent = query->terrain.is_transposed ? UPWARD : DOWNWARD;
    Sweep sweep = {.weights = query->weights + weights_offset(&hierarchy->on_device, descent),
                   .lane_count = search->lane_count,
                   .by_rank = ALLOCATE(device, double, search->state_count),
                   .rank_stride = is_on_gpu ? lanes : 1,
                   .lane_stride = is_on_gpu ? 1 : search->graph.vertex_count,
                   .distances = ALLOCATE(device, double, search->state_count)};
    bool done = sweep.by_rank && sweep.distances &&
                labels_make(query, true, search->seeds, lanes, &sweep.seeds) &&
                (is_on_gpu ? sweep_levels(device, sweep, hierarchy->contraction.levels)
                           : parallel_for(workspace_monitor(device), lanes, sweep_lane, &sweep)) &&
                RUN_PASS(device, read_swept, &sweep, search->state_count);
    RELEASE(device, sweep.by_rank, sweep.seeds.ancestors, sweep.seeds.distances);
    search->distances = sweep.distances;
    return done;
}
