/*
 * Picks out the edges that single routes need, and brings them to the host.
 *
 * A route's time goes in reading edges from memory, and most of them are of no use under the costs
 * at hand: there is a shorter way between their ends, through higher vertices. A second visit to
 * the triangles, from the root down, finds the true distance between the ends of every edge. The
 * paper calls that perfect customization. An edge whose weight is above that is on no shortest
 * path.
 *
 * The rest are packed, with their weights rounded down to floats, since a route uses them only for
 * lower bounds.
 */
#include "graph/hierarchy/hierarchy.h"

bool hierarchy_prune(Workspace *device, Workspace *host, Hierarchy *hierarchy)
{
    const Skeleton *skeleton = &hierarchy->on_device;
    size_t vertices = skeleton->vertex_count;
    Customization customization = {
        .skeleton = *skeleton,
        .weights = hierarchy->weights,
        .distances = UPLOAD(device, double, hierarchy->weights, (size_t)2 * skeleton->edge_count)};
    Pruning pruning = {*skeleton, hierarchy->weights, customization.distances,
                       .kept_before = ALLOCATE_ZEROED(device, uint32_t, 2 * vertices + 1)};
    bool done = pruning.distances && pruning.kept_before;
    for (uint32_t level = skeleton->height; done && level-- > 0;)
        done = relax_level(device, hierarchy, customization, level);
    uint32_t kept;
    if (!done || !RUN_PASS(device, count_kept_edges, &pruning, vertices) ||
        !workspace_accumulate(device, pruning.kept_before, 2 * vertices + 1, &kept))
        return false;
    size_t bytes = (vertices + 1) * sizeof(PrunedNode) + kept * sizeof(PrunedEdge);
    if (!(pruning.nodes = workspace_allocate(device, bytes)))
        return false;
    pruning.edges = (PrunedEdge *)(pruning.nodes + vertices + 1);
    if (!RUN_PASS(device, list_kept_edges, &pruning, vertices + 1))
        return false;
    bool is_on_gpu = workspace_is_gpu(device);
    if (!(hierarchy->pruned_nodes =
              is_on_gpu ? workspace_download(device, host, pruning.nodes, bytes) : pruning.nodes))
        return false;
    hierarchy->pruned_edges = (const PrunedEdge *)(hierarchy->pruned_nodes + vertices + 1);
    RELEASE(device, pruning.distances, pruning.kept_before, is_on_gpu ? pruning.nodes : NULL);
    return true;
}
