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
 *
 * The same job finds strong components, by the method of strong.c.
 */
#include "graph/components/components.h"

#include "engine/algorithm/accept.h"
#include "graph/analysis.h"
#include "graph/components/roster.h"
#include "graph/components/steps.h"
#include "graph/components/strong.h"
#include "graph/cpu_arc_pass.h"

COMPONENT_PASSES(DEFINE_CPU_PASS)

static bool weak_components(Workspace *workspace, const Graph *graph, uint32_t *component)
{
    uint32_t vertices = graph->vertex_count;
    UnionFind sets = {*graph, ALLOCATE(workspace, uint64_t, vertices), component};
    if (!sets.parents || !RUN_PASS(workspace, make_set, &sets, vertices) ||
        !RUN_PASS(workspace, link_first_arcs, &sets, vertices) ||
        !RUN_PASS(workspace, flatten_set, &sets, vertices) ||
        !RUN_PASS(workspace, link_arc, &sets, graph, 1) ||
        !RUN_PASS(workspace, name_set, &sets, vertices))
        return false;
    RELEASE(workspace, sets.parents);
    return true;
}

bool list_by_vertex(Workspace *workspace, const Graph *graph, const uint32_t *component,
                    Chunk *rows)
{
    uint32_t vertices = graph->vertex_count;
    *rows = allocate_full_rows(workspace, vertices, COMPONENT_COLUMNS);
    ComponentRows table = {{component, .sizes = ALLOCATE_ZEROED(workspace, uint32_t, vertices)},
                           graph->vertex_ids,
                           *rows};
    if (!rows->values || !table.census.sizes ||
        !RUN_PASS(workspace, count_members, &table.census, vertices) ||
        !RUN_PASS(workspace, write_component, &table, vertices))
        return false;
    RELEASE(workspace, table.census.sizes);
    return true;
}

static bool accepts(const JobOrder *order)
{
    ComponentParameters asked;
    READ_PARAMETERS(asked, order);
    return accepts_edges(order) && is_flag(&asked.strong) && is_flag(&asked.pgrouting) &&
           (asked.pgrouting ? is_result_shape(&order->output, ROSTER_COLUMNS, 0)
                            : is_result_shape(&order->output, COMPONENT_COLUMNS, COMPONENT_IDS));
}

static JobResult *find_components(Assignment *assignment)
{
    const ComponentParameters *asked = assignment->parameters;
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    const Graph *graph = &built->graph;
    Workspace *device = assignment->device;
    if (asked->pgrouting && built->survey.null_columns &&
        !refuse_nulls(assignment, &asked->layout, built->survey.null_columns))
        return NULL;

    JobResult *result =
        analysis_begin(assignment, asked->strong ? "condensation" : "union-find", asked->pgrouting);
    uint32_t *component = ALLOCATE(device, uint32_t, graph->vertex_count);
    if (!result || !component ||
        !(asked->strong ? strong_components : weak_components)(device, graph, component) ||
        !(asked->pgrouting ? list_by_component : list_by_vertex)(device, graph, component,
                                                                 &result->chunk))
        return NULL;
    RELEASE(device, component);
    return workspace_finish(device) ? result : NULL;
}

const Algorithm components = {
    .inputs = {EDGES_AS_GRAPH},
    .accepts = accepts,
    .run = find_components,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
