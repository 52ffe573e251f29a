/*
 * Weakly connected components: the sets of vertices that arcs join, whichever way the arcs run.
 *
 * The method is a concurrent union-find. Each vertex starts as a tree of its own, and every arc
 * joins the trees of its ends, with one atomic operation and no lock. As in Afforest, a first pass
 * links only a few arcs of each vertex, and the trees are then flattened. That already gathers most
 * of a large component under one root, so the pass over all arcs finds nearly every arc's ends with
 * the same parent, and does no more than read them.
 *
 * The shape of the trees depends on how the threads race, but their roots do not. A root is always
 * the least vertex of its tree, and vertices are numbered in the order of their ids. So each
 * component is named by its least id, on both devices and for any order of the edges.
 */
#include "engine/algorithm/accept.h"
#include "graph/components/steps.h"
#include "graph/cpu_arc_pass.h"
#include "graph/jobs/edges.h"

COMPONENT_PASSES(DEFINE_CPU_PASS)

static bool accepts(const JobOrder *order)
{
    return accepts_edges(order) && is_result_shape(&order->output, COMPONENT_COLUMNS,
                                                   1 << COMPONENT_VERTEX | 1 << COMPONENT_NAME);
}

static JobResult *find_components(Assignment *assignment)
{
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    Workspace *device = assignment->device;
    uint32_t vertices = built->graph.vertex_count;
    monitor_enter(workspace_monitor(device), PHASE_COMPUTE);
    assignment_set_method(assignment, "union-find");
    report_graph(assignment, built, false);

    JobResult *result = ALLOCATE(assignment->host, JobResult, 1);
    Value *cells = ALLOCATE(device, Value, (size_t)vertices * COMPONENT_COLUMNS);
    UnionFind sets = {built->graph,
                      ALLOCATE(device, uint64_t, vertices),
                      ALLOCATE_ZEROED(device, uint32_t, vertices),
                      {cells, .stride = vertices, .rows = vertices}};
    if (!result || !cells || !sets.parents || !sets.sizes ||
        !RUN_PASS(device, make_set, &sets, vertices) ||
        !RUN_PASS(device, link_first_arcs, &sets, vertices) ||
        !RUN_PASS(device, flatten_set, &sets, vertices) ||
        !RUN_PASS(device, link_arc, &sets, &sets.graph, 1) ||
        !RUN_PASS(device, count_members, &sets, vertices) ||
        !RUN_PASS(device, write_component, &sets, vertices))
        return NULL;
    RELEASE(device, sets.parents, sets.sizes);
    *result = (JobResult){sets.rows, .is_on_device = true, .key_column = EDGE_SOURCE};
    return workspace_finish(device) ? result : NULL;
}

const Algorithm components = {
    .inputs = {EDGES_AS_GRAPH},
    .accepts = accepts,
    .run = find_components,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
