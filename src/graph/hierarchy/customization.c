/*
 * Customization: gives a hierarchy's edges their weights, on either device.
 *
 * Each edge starts with the least cost of the arcs between its ends, or with infinity if it is only
 * a shortcut. Any two edges of a vertex form a triangle with the edge that joins their heads, and
 * offer that edge a path through the vertex. Once every vertex has done so, from the leaves of the
 * tree up, an edge's weight is that of the shortest path between its ends through lower vertices.
 *
 * Only a vertex's descendants change its edges, so all the vertices of a level can go at once. They
 * may offer to the same edge, which takes an atomic minimum. A minimum does not depend on the order
 * of the offers, so both devices get the same bits.
 *
 * The lowest levels have millions of vertices with one triangle each, and the highest have one
 * vertex with a million. So a GPU's threads are dealt triangles, not vertices.
 */
#include "graph/cpu_arc_pass.h"
#include "graph/hierarchy/hierarchy.h"

HIERARCHY_PASSES(DEFINE_CPU_PASS)

/* Both lists of heads ascend, so one pass along them finds all the joining edges of a first one. */
static void relax_vertex(const Customization *customization, TreeNode node)
{
    const Skeleton *skeleton = &customization->skeleton;
    uint32_t end = node.first_edge + node.degree;
    for (uint32_t first = node.first_edge; first + 1 < end; first++) {
        uint32_t joining = skeleton->nodes[skeleton->edge_heads[first]].first_edge;
        for (uint32_t second = first + 1; second < end; second++) {
            while (skeleton->edge_heads[joining] != skeleton->edge_heads[second])
                joining++;
            relax_triangle(customization, first, second, joining++);
        }
    }
}

/* A task takes the vertices whose first shares are in its range. */
static void relax_shares(const void *context, size_t task)
{
    const Customization customization = *(const Customization *)context;
    const Skeleton *skeleton = &customization.skeleton;
    uint64_t begin = customization.level.first_share + task * CPU_GRAIN;
    uint32_t place = place_of_share(&customization, begin);
    for (place += skeleton->first_share[place] < begin;
         place < customization.next_level.first_place &&
         skeleton->first_share[place] < begin + CPU_GRAIN;
         place++)
        relax_vertex(&customization, skeleton->nodes[skeleton->by_level[place]]);
}

bool cpu_relax_share(Workspace *workspace, const Customization *arguments, size_t count)
{
    return parallel_for(workspace_monitor(workspace), divide_up(count, CPU_GRAIN), relax_shares,
                        arguments);
}

bool relax_level(Workspace *device, const Hierarchy *hierarchy, Customization customization,
                 uint32_t level)
{
    customization.level = hierarchy->contraction.levels[level];
    customization.next_level = hierarchy->contraction.levels[level + 1];
    return RUN_PASS(device, relax_share, &customization,
                    customization.next_level.first_share - customization.level.first_share);
}

double *hierarchy_customize(Workspace *device, const Hierarchy *hierarchy, const Graph *graph,
                            Exclusions exclusions, CostFlags *flags)
{
    size_t weight_count = (size_t)2 * hierarchy->on_device.edge_count;
    Customization customization = {*graph, exclusions, hierarchy->on_device,
                                   ALLOCATE(device, double, weight_count),
                                   .flags = ALLOCATE_ZEROED(device, CostFlags, 1)};
    bool done = customization.weights && customization.flags &&
                RUN_PASS(device, clear_weight, &customization, weight_count) &&
                RUN_PASS(device, enter_cost, &customization, graph, 1) &&
                workspace_copy(device, flags, customization.flags, sizeof *flags) &&
                !flags->lacks_edge;
    for (uint32_t level = 0; done && level < hierarchy->on_device.height; level++)
        done = relax_level(device, hierarchy, customization, level);
    RELEASE(device, customization.flags, done ? NULL : customization.weights);
    return done ? customization.weights : NULL;
}
