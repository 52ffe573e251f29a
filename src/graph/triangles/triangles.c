/*
 * The triangles at each vertex, and its clustering coefficient: the share of the pairs of its
 * neighbours that are neighbours themselves.
 *
 * The graph is made simple and undirected. Its vertices are then ranked by degree, and each edge
 * becomes one arc, toward the higher rank. A triangle is found once, from its lowest vertex u, as a
 * head that u shares with another of its heads. No vertex keeps more than the square root of twice
 * the edges as arcs, so a hub, which has nearly none left, costs little.
 *
 * A hub is in a large part of all triangles, and threads would queue for its counter. So a triangle
 * is first counted on the two arcs that leave u, and one pass then credits the arcs' ends.
 *
 * The ranked graph stays resident, as a thing that is derived from the graph.
 */
#include "engine/algorithm/accept.h"
#include "graph/analysis.h"
#include "graph/cpu_arc_pass.h"
#include "graph/simple/simple.h"
#include "graph/triangles/steps.h"

TRIANGLE_PASSES(DEFINE_CPU_PASS)

static bool rank_by_degree(Workspace *workspace, RankedGraph *ranked)
{
    uint32_t vertices = ranked->graph.vertex_count;
    ranked->ranks = ALLOCATE(workspace, uint32_t, vertices);
    ranked->degrees = ALLOCATE_ZEROED(workspace, uint32_t, vertices);
    DegreeSort sort = {*ranked, ALLOCATE(workspace, uint64_t, vertices),
                       ALLOCATE(workspace, uint32_t, vertices)};
    bool done = monitor_running(workspace_monitor(workspace)) &&
                RUN_PASS(workspace, count_lesser_neighbor, &sort, &ranked->graph, 1) &&
                RUN_PASS(workspace, finish_degree, &sort, vertices) &&
                workspace_sort_pairs(workspace, sort.keys, sort.vertices, vertices,
                                     bit_length(vertices | 1)) &&
                RUN_PASS(workspace, note_degree_rank, &sort, vertices);
    RELEASE(workspace, sort.keys, sort.vertices);
    return done;
}

static void *derive_ranked_graph(Assignment *assignment, const void *prepared)
{
    Workspace *device = assignment->device;
    const Graph *graph = &((const BuiltGraph *)prepared)->graph;
    Simplification asked = {*graph, .name_count = graph->vertex_count, ARCS_ASCENDING};
    SimpleGraph by_id;
    if (!simplify_graph(device, &asked, &by_id))
        return NULL;
    RankedGraph *ranked = CREATE(assignment->host, RankedGraph, .graph = by_id.graph);
    if (!ranked || !rank_by_degree(device, ranked))
        return NULL;
    asked.graph = by_id.graph;
    asked.names = ranked->ranks;
    SimpleGraph by_rank;
    if (!simplify_graph(device, &asked, &by_rank))
        return NULL;
    simple_graph_release(device, &by_id);
    ranked->graph = by_rank.graph;
    return workspace_finish(device) ? ranked : NULL;
}

static bool accepts(const JobOrder *order)
{
    return accepts_edges(order) && is_result_shape(&order->output, TRIANGLE_COLUMNS, TRIANGLE_IDS);
}

static JobResult *count_triangles(Assignment *assignment)
{
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    Workspace *device = assignment->device;
    uint32_t vertices = built->graph.vertex_count;
    JobResult *result = analysis_begin(assignment, "degree ordering", false);
    const RankedGraph *ranked = assignment_derive(assignment, GRAPH_EDGES, derive_ranked_graph);
    if (!result || !ranked)
        return NULL;

    const Graph *graph = &ranked->graph;
    assignment_set_detail(assignment, "edges", graph->arc_count);
    TriangleCount count = {*ranked, ALLOCATE_ZEROED(device, uint32_t, graph->arc_count),
                           ALLOCATE_ZEROED(device, int64_t, vertices), built->graph.vertex_ids,
                           allocate_full_rows(device, vertices, TRIANGLE_COLUMNS)};
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, find_supports, graph, count.supports) ||
        !RUN_PASS(device, credit_support, &count, graph, 1) ||
        !RUN_PASS(device, write_triangles, &count, vertices) || !workspace_finish(device))
        return NULL;
    RELEASE(device, count.supports, count.sides);
    result->chunk = count.rows;
    return result;
}

const Algorithm triangles = {
    .inputs = {EDGES_AS_GRAPH},
    .accepts = accepts,
    .run = count_triangles,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
