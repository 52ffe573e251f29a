/*
 * The minimum spanning forest: the cheapest set of edges that joins all that the graph joins.
 *
 * The method is Boruvka's. Each vertex starts as a tree. In a round every tree finds the best link
 * that leaves it, and is hooked to the tree at its other end, so their number at least halves.
 *
 * Links are ordered by their cost, and then by their two ends. That order has no ties but between
 * parallel edges, so the hooks form no cycle, and the forest is the same however the work is
 * divided. It takes more bits than an atomic operation has. So links first bid their costs, and
 * then those with the winning cost bid their ends. A link is dropped once its trees have become
 * one, and if it was the winner it then claims the edge for its row.
 *
 * Most arcs of a dense graph are too costly to matter. So, as in Filter-Kruskal, a first stage
 * takes only the cheapest few for each vertex, and a second takes those that still join two trees.
 * Where the first stage ends cannot change the forest, so a sample of the costs decides that.
 */
#include <stdlib.h>

#include "engine/algorithm/accept.h"
#include "graph/analysis.h"
#include "graph/cpu_arc_pass.h"
#include "graph/forest/steps.h"

SPANNING_FOREST_PASSES(DEFINE_CPU_PASS)

/* With an arc each way this is two edges to a vertex, which joins most of a random graph. */
#define CHEAP_ARCS_PER_VERTEX 4
#define SAMPLED_COSTS 1024

/* Where the first stage ends. It takes all the arcs, unless it could leave out half of them. */
static bool find_cheap_cost(Workspace *device, const Graph *graph, double *most_cost)
{
    uint64_t cheap_arcs = (uint64_t)CHEAP_ARCS_PER_VERTEX * graph->vertex_count;
    *most_cost = INFINITE_COST;
    if (!graph->costs || graph->arc_count <= 2 * cheap_arcs)
        return true;
    double costs[SAMPLED_COSTS];
    CostSample sample = {*graph, ALLOCATE(device, double, SAMPLED_COSTS)};
    if (!sample.costs || !RUN_PASS(device, sample_arc_cost, &sample, SAMPLED_COSTS) ||
        !workspace_copy(device, costs, sample.costs, sizeof costs))
        return false;
    RELEASE(device, sample.costs);
    qsort(costs, SAMPLED_COSTS, sizeof *costs, compare_reals);
    *most_cost = costs[cheap_arcs * SAMPLED_COSTS / graph->arc_count];
    return true;
}

static bool list_links(Workspace *device, Forest *forest)
{
    const Graph *graph = &forest->graph;
    size_t entries = (size_t)graph->arc_count + 1;
    forest->links_before = ALLOCATE(device, uint32_t, entries);
    if (!forest->links_before || !workspace_zero(device, forest->links_before, sizeof(uint32_t)) ||
        !RUN_PASS(device, choose_link, forest, graph, 1) ||
        !workspace_accumulate(device, forest->links_before, entries, &forest->link_count))
        return false;
    forest->links = ALLOCATE(device, Link, forest->link_count);
    if (!forest->links || !RUN_PASS(device, list_link, forest, graph, 1))
        return false;
    RELEASE(device, forest->links_before);
    return true;
}

static bool run_round(Workspace *device, const Forest *forest, size_t teams, bool *has_hooked)
{
    uint32_t vertices = forest->graph.vertex_count;
    if (!RUN_PASS(device, bid_costs, forest, teams) || !RUN_PASS(device, bid_ends, forest, teams) ||
        !RUN_PASS(device, hook_tree, forest, vertices))
        return false;
    *has_hooked = false;
    for (RoundFlags flags = {.has_deep_trees = true}; flags.has_deep_trees;) {
        if (!RUN_PASS(device, flatten_tree, forest, vertices) ||
            !workspace_copy(device, &flags, forest->flags, sizeof flags) ||
            !workspace_zero(device, forest->flags, sizeof flags))
            return false;
        *has_hooked |= flags.has_hooked != 0;
    }
    return monitor_running(workspace_monitor(device));
}

/* The last round hooks nothing, but its links still claim the edges of the round before. */
static bool run_stage(Workspace *device, Forest *forest)
{
    if (!list_links(device, forest))
        return false;
    size_t teams = divide_up(forest->link_count, LINKS_PER_TEAM);
    forest->dropped = ALLOCATE_ZEROED(device, uint32_t, teams);
    if (!forest->dropped)
        return false;
    int round = 0;
    for (bool has_hooked = teams > 0; has_hooked;) {
        if (!run_round(device, forest, teams, &has_hooked))
            return false;
        /* A round takes about half as long as the one before it. */
        monitor_advance(workspace_monitor(device), 1 - ldexp(1, -++round), 1);
    }
    RELEASE(device, forest->links, forest->dropped);
    return true;
}

static bool grow_forest(Workspace *device, Forest *forest)
{
    Monitor *monitor = workspace_monitor(device);
    uint32_t vertices = forest->graph.vertex_count;
    forest->parents = ALLOCATE(device, uint32_t, vertices);
    forest->roots = ALLOCATE(device, uint32_t, vertices);
    forest->bids = ALLOCATE_ZEROED(device, LinkBid, vertices);
    forest->claims = ALLOCATE_ZEROED(device, Claims, vertices);
    forest->flags = ALLOCATE_ZEROED(device, RoundFlags, 1);
    if (!monitor_running(monitor) || !RUN_PASS(device, plant_tree, forest, vertices) ||
        !find_cheap_cost(device, &forest->graph, &forest->most_cost))
        return false;
    if (forest->most_cost != INFINITE_COST) {
        monitor_set_share(monitor, 0, 0.5);
        if (!run_stage(device, forest))
            return false;
        forest->most_cost = INFINITE_COST;
        monitor_set_share(monitor, 0.5, 1);
    }
    if (!run_stage(device, forest))
        return false;
    RELEASE(device, forest->parents, forest->roots, forest->flags);
    return true;
}

/* Which vertex owns an edge depends on the sample, so the rows are put in the order of their ends.
 */
static bool list_edges(Workspace *device, const Forest *forest, Chunk *rows)
{
    uint64_t vertices = forest->graph.vertex_count;
    ForestRows table = {*forest, ALLOCATE(device, uint64_t, vertices),
                        ALLOCATE(device, uint32_t, vertices),
                        .edge_count = ALLOCATE_ZEROED(device, int64_t, 1)};
    int64_t count;
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, key_forest_edges, &table, vertices) ||
        !workspace_sort_pairs(device, table.keys, table.owners, vertices,
                              bit_length(vertices * vertices | 1)) ||
        !workspace_copy(device, &count, table.edge_count, sizeof count))
        return false;
    RELEASE(device, table.keys, table.edge_count);
    *rows = table.rows = workspace_allocate_chunk(device, count, FOREST_COLUMNS);
    if (!rows->values || !RUN_PASS(device, write_forest_edge, &table, count))
        return false;
    RELEASE(device, table.owners, forest->bids, forest->claims);
    return workspace_finish(device);
}

static JobResult *run(Assignment *assignment)
{
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    Workspace *device = assignment->device;
    JobResult *result = analysis_begin(assignment, "Boruvka", false);
    Forest forest = {.graph = built->graph};
    if (!result || !grow_forest(device, &forest) || !list_edges(device, &forest, &result->chunk))
        return NULL;
    assignment_set_detail(assignment, "trees", built->graph.vertex_count - result->chunk.rows);
    return result;
}

static bool accepts(const JobOrder *order)
{
    return accepts_edges(order) && is_result_shape(&order->output, FOREST_COLUMNS, FOREST_IDS);
}

const Algorithm spanning_forest = {
    .inputs = {EDGES_AS_GRAPH},
    .accepts = accepts,
    .run = run,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
