/*
 * Lays a graph out for PageRank, once for all calls and iterations.
 *
 * An iteration reads one number for each arc, from wherever its tail keeps it, and those scattered
 * reads are most of its time. So the vertices get new numbers, with the busiest tails first. In a
 * social graph a few thousand of them start a large part of the arcs, and their numbers then fit in
 * a processor's nearest memory.
 *
 * The arcs are grouped by head with a counting sort. A bit marks the last arc into each head, so
 * the list can be cut into equal runs, and read with no table of offsets.
 */
#include "graph/cpu_arc_pass.h"
#include "graph/pagerank/inflow_steps.h"
#include "graph/prepared.h"

INFLOW_PASSES(DEFINE_CPU_PASS)

static bool count_arcs(Workspace *device, InflowBuild *build)
{
    const Graph *graph = &build->graph;
    build->in_degrees = ALLOCATE_ZEROED(device, uint32_t, graph->vertex_count);
    build->repeated_loops = ALLOCATE_ZEROED(device, uint32_t, graph->vertex_count);
    if (graph->costs) {
        build->heaviest = ALLOCATE_ZEROED(device, uint64_t, graph->vertex_count);
        build->total_units = ALLOCATE_ZEROED(device, int64_t, graph->vertex_count);
    }
    return monitor_running(workspace_monitor(device)) &&
           RUN_PASS(device, count_inflow, build, graph, 1) &&
           (!graph->costs || RUN_PASS(device, add_up_weight, build, graph, 1));
}

static bool place_vertices(Workspace *device, InflowBuild *build)
{
    Inflow *inflow = &build->inflow;
    size_t count = inflow->vertex_count;
    build->keys = ALLOCATE(device, uint64_t, count);
    build->vertices = ALLOCATE(device, uint32_t, count);
    build->first_in = ALLOCATE_ZEROED(device, uint32_t, count + 1);
    inflow->places = ALLOCATE(device, uint32_t, count);
    inflow->fanouts = ALLOCATE(device, uint32_t, count);
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, key_for_place, build, count) ||
        !workspace_sort_pairs(device, build->keys, build->vertices, count, PLACE_KEY_BITS) ||
        !RUN_PASS(device, take_place, build, count))
        return false;
    RELEASE(device, build->keys, build->vertices, build->in_degrees, build->repeated_loops);
    return workspace_accumulate(device, build->first_in, count + 1, &inflow->arc_count);
}

static bool place_arcs(Workspace *device, InflowBuild *build)
{
    Inflow *inflow = &build->inflow;
    size_t runs = divide_up(inflow->arc_count, INFLOW_RUN);
    inflow->tails = ALLOCATE(device, uint32_t, inflow->arc_count);
    inflow->fractions = build->graph.costs ? ALLOCATE(device, uint64_t, inflow->arc_count) : NULL;
    inflow->run_heads = ALLOCATE(device, uint32_t, runs);
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, place_inflow, build, &build->graph, 1) ||
        !RUN_PASS(device, mark_last_inflow, build, inflow->vertex_count) ||
        !RUN_PASS(device, find_run_head, build, runs))
        return false;
    RELEASE(device, build->first_in, build->heaviest, build->total_units);
    return true;
}

static void *lay_out_inflow(Assignment *assignment, const void *prepared)
{
    const BuiltGraph *built = prepared;
    const EdgeLayout *layout = assignment->parameters;
    Workspace *device = assignment->device;
    InflowBuild build = {built->graph, built->is_directed,
                         .inflow.vertex_count = built->graph.vertex_count};
    if (!layout->is_weighted)
        build.graph.costs = NULL;
    return count_arcs(device, &build) && place_vertices(device, &build) &&
                   place_arcs(device, &build) && workspace_finish(device)
               ? UPLOAD(assignment->host, Inflow, &build.inflow, 1)
               : NULL;
}

const Inflow *inflow_of(Assignment *assignment)
{
    const EdgeLayout *layout = assignment->parameters;
    return assignment_derive_tagged(assignment, GRAPH_EDGES, lay_out_inflow, layout->is_weighted);
}
