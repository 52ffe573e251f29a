/*
 * Strong components: the sets of vertices that can all reach one another.
 *
 * Tarjan's method takes linear time, but only on one thread. A parallel search needs a round for
 * each step of the longest route, and roads have routes of thousands of steps. So the device only
 * shrinks the graph, in a bounded number of passes, and Tarjan's method finishes what is left.
 *
 * There are two stages. Each gathers vertices into groups that are sure to lie within a component:
 *
 *   1. The ends of two opposite arcs reach each other, so a union-find joins them. That gathers
 *      most of a road network in one pass, however wide it is.
 *   2. The vertices that both reach a pivot and are reached from it belong with it. In a social
 *      graph, a few sweeps from the busiest vertex find nearly all of the one large component. If
 *      the sweeps run out first, the group is smaller, but it is still right.
 *
 * A stage then trims the groups that no arc enters or that none leaves, since those are on no cycle
 * and so are whole components. The other groups become the vertices of a smaller graph, for the
 * next stage. A long one-way cycle defeats both stages, and then costs a few dozen passes more than
 * Tarjan's method alone.
 *
 * A group is named by its least vertex, and the smaller graph keeps the order of those names. So
 * the least vertex of a component there stands for the least one here. Races between threads can
 * change how much a stage gathers, but never the result.
 */
#include "graph/components/strong.h"

#include "graph/components/strong_steps.h"
#include "graph/components/tarjan.h"
#include "graph/cpu_arc_pass.h"

/* Few vertices of a social graph are further than this from its busiest one. */
#define MAX_SWEEPS 16

STRONG_PASSES(DEFINE_CPU_PASS)

static bool group_by_opposite_arcs(Workspace *workspace, const Graph *graph, uint32_t *group)
{
    uint32_t vertices = graph->vertex_count;
    UnionFind sets = {*graph, ALLOCATE(workspace, uint64_t, vertices), group};
    if (!sets.parents || !RUN_PASS(workspace, make_set, &sets, vertices) ||
        !RUN_PASS(workspace, link_opposite_arcs, &sets, graph, 1) ||
        !RUN_PASS(workspace, name_set, &sets, vertices))
        return false;
    RELEASE(workspace, sets.parents);
    return true;
}

static bool group_around_pivot(Workspace *workspace, const Graph *graph, uint32_t *group)
{
    uint32_t vertices = graph->vertex_count;
    PivotSearch search = {*graph, ALLOCATE(workspace, uint8_t, vertices),
                          ALLOCATE(workspace, uint8_t, vertices),
                          ALLOCATE_ZEROED(workspace, PivotFindings, 1), group};
    if (!search.is_reached || !search.reaches || !search.findings ||
        !RUN_PASS(workspace, bid_for_pivot, &search, vertices) ||
        !RUN_PASS(workspace, mark_pivot, &search, vertices))
        return false;
    uint32_t *flag = &search.findings->has_spread;
    for (uint32_t sweep = 0, has_spread = true; has_spread && sweep < MAX_SWEEPS; sweep++)
        if (!workspace_zero(workspace, flag, sizeof *flag) ||
            !RUN_PASS(workspace, spread_from_pivot, &search, graph, 1) ||
            !workspace_copy(workspace, &has_spread, flag, sizeof *flag))
            return false;
    if (!RUN_PASS(workspace, bid_to_name_group, &search, vertices) ||
        !RUN_PASS(workspace, join_pivot_group, &search, vertices))
        return false;
    RELEASE(workspace, search.is_reached, search.reaches, search.findings);
    return true;
}

/* Trims the groups, and counts those that are left. */
static bool trim(Workspace *workspace, Condensation *condensation, uint8_t rounds)
{
    const Graph *graph = &condensation->graph;
    condensation->entered = ALLOCATE_ZEROED(workspace, uint8_t, graph->vertex_count);
    condensation->left = ALLOCATE_ZEROED(workspace, uint8_t, graph->vertex_count);
    condensation->ranks = ALLOCATE(workspace, uint32_t, graph->vertex_count);
    if (!condensation->entered || !condensation->left || !condensation->ranks)
        return false;
    for (; condensation->rounds < rounds; condensation->rounds++)
        if (!RUN_PASS(workspace, stamp_groups, condensation, graph, 1))
            return false;
    return RUN_PASS(workspace, flag_untrimmed_group, condensation, graph->vertex_count) &&
           workspace_accumulate(workspace, condensation->ranks, graph->vertex_count,
                                &condensation->smaller.vertex_count);
}

/* Makes the smaller graph, by a counting sort of the arcs between the groups that are left. */
static bool condense(Workspace *workspace, Condensation *condensation)
{
    const Graph *graph = &condensation->graph;
    Graph *smaller = &condensation->smaller;
    size_t bounds = (size_t)smaller->vertex_count + 1;
    smaller->first_arc = ALLOCATE_ZEROED(workspace, uint32_t, bounds);
    condensation->names = ALLOCATE(workspace, uint32_t, smaller->vertex_count);
    condensation->places = ALLOCATE_ZEROED(workspace, uint32_t, graph->vertex_count);
    if (!smaller->first_arc || !condensation->names || !condensation->places ||
        !RUN_PASS(workspace, count_crossing_arc, condensation, graph, 1) ||
        !RUN_PASS(workspace, reserve_crossing_arcs, condensation, graph->vertex_count) ||
        !workspace_accumulate(workspace, smaller->first_arc, bounds, &smaller->arc_count))
        return false;
    smaller->heads = ALLOCATE(workspace, uint32_t, smaller->arc_count);
    if (!smaller->heads || !RUN_PASS(workspace, place_crossing_arc, condensation, graph, 1))
        return false;
    RELEASE(workspace, condensation->places);
    return true;
}

/* Anything that names each vertex's group or component by its least vertex. */
typedef bool Grouping(Workspace *workspace, const Graph *graph, uint32_t *group);

/* Turns groups into components. `solve` finds those of the smaller graph. */
static bool merge_groups(Workspace *workspace, const Graph *graph, uint32_t *group,
                         uint8_t trimming_rounds, Grouping *solve)
{
    Condensation condensation = {*graph, .group = group};
    const Graph *smaller = &condensation.smaller;
    if (!trim(workspace, &condensation, trimming_rounds))
        return false;
    if (smaller->vertex_count > 0) {
        condensation.components = ALLOCATE(workspace, uint32_t, smaller->vertex_count);
        if (!condensation.components || !condense(workspace, &condensation) ||
            !solve(workspace, smaller, condensation.components) ||
            !RUN_PASS(workspace, rename_group, &condensation, graph->vertex_count))
            return false;
        RELEASE(workspace, condensation.components, condensation.names, smaller->first_arc,
                smaller->heads);
    }
    RELEASE(workspace, condensation.entered, condensation.left, condensation.ranks);
    return true;
}

/* What hangs on a social graph's large component is shallow, so a few rounds trim most of it. */
static bool second_stage(Workspace *workspace, const Graph *graph, uint32_t *component)
{
    return group_around_pivot(workspace, graph, component) &&
           merge_groups(workspace, graph, component, 4, tarjan_components);
}

/* It trims only once, since each round here reads the whole graph. */
bool strong_components(Workspace *workspace, const Graph *graph, uint32_t *component)
{
    return graph->vertex_count == 0 || (group_by_opposite_arcs(workspace, graph, component) &&
                                        merge_groups(workspace, graph, component, 1, second_stage));
}
