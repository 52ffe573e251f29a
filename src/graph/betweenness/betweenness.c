/* The job that scores vertices or edges by their betweenness. brandes.c has the method. */
#include "engine/algorithm/accept.h"
#include "graph/analysis.h"
#include "graph/betweenness/brandes.h"
#include "graph/betweenness/row_steps.h"
#include "graph/cpu_arc_pass.h"

SCORE_ROW_PASSES(DEFINE_CPU_PASS)

static bool list_vertices(Workspace *device, ScoreRows *table)
{
    uint32_t vertices = table->graph.vertex_count;
    table->rows = workspace_allocate_chunk(device, vertices, VERTEX_SCORE_COLUMNS);
    return table->rows.values && RUN_PASS(device, write_vertex_score, table, vertices);
}

static bool list_edges(Workspace *device, ScoreRows *table)
{
    uint32_t arcs = table->graph.arc_count;
    uint32_t count = table->is_directed ? arcs : arcs / 2;
    table->vertex_bits = bit_length(table->graph.vertex_count);
    table->cheapest_arcs = ALLOCATE_ZEROED(device, uint32_t, table->links.arc_count);
    table->tails = ALLOCATE(device, uint32_t, arcs);
    table->keys = ALLOCATE(device, uint64_t, arcs);
    table->arcs = ALLOCATE(device, uint32_t, arcs);
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, key_scored_tie, table, &table->graph, 1) ||
        !workspace_sort_pairs(device, table->keys, table->arcs, arcs, TIE_KEY_BITS) ||
        (table->graph.edge_ids &&
         !(RUN_PASS(device, key_scored_id, table, arcs) &&
           workspace_sort_pairs(device, table->keys, table->arcs, arcs, 64))) ||
        !RUN_PASS(device, key_scored_ends, table, arcs) ||
        !workspace_sort_pairs(device, table->keys, table->arcs, arcs, 2 * table->vertex_bits + 1))
        return false;
    RELEASE(device, table->keys);
    table->rows = workspace_allocate_chunk(device, count, EDGE_SCORE_COLUMNS);
    if (!table->rows.values || !RUN_PASS(device, write_edge_score, table, count))
        return false;
    RELEASE(device, table->cheapest_arcs, table->tails, table->arcs);
    return true;
}

static bool accepts(const JobOrder *order)
{
    BetweennessParameters asked;
    READ_PARAMETERS(asked, order);
    return accepts_edges(order) && asked.layout.negative != NEGATIVE_ALLOW &&
           is_flag(&asked.of_edges) &&
           (asked.of_edges
                ? is_result_shape(&order->output, EDGE_SCORE_COLUMNS, EDGE_SCORE_IDS)
                : is_result_shape(&order->output, VERTEX_SCORE_COLUMNS, VERTEX_SCORE_IDS));
}

static JobResult *find_betweenness(Assignment *assignment)
{
    const BetweennessParameters *asked = assignment->parameters;
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    Workspace *device = assignment->device;
    uint32_t vertices = built->graph.vertex_count;
    uint32_t sources = asked->samples ? LESSER(asked->samples, vertices) : vertices;
    JobResult *result = analysis_begin(assignment, "brandes", false);
    assignment_set_detail(assignment, "searches", sources);
    if (!result || vertices == 0)
        return result;

    const Links *links = assignment_derive(assignment, GRAPH_EDGES, derive_links);
    if (!links)
        return NULL;
    /* Without directions, each pair of vertices is searched from both ends but counts once. */
    ScoreRows table = {built->graph,
                       links->out,
                       built->is_directed,
                       sum_dependencies(assignment, links, sources),
                       fraction_bits_for(vertices),
                       .scale = (double)vertices / sources / (built->is_directed ? 1 : 2)};
    if (!table.scores || !(asked->of_edges ? list_edges : list_vertices)(device, &table))
        return NULL;
    RELEASE(device, table.scores);
    result->chunk = table.rows;
    return workspace_finish(device) ? result : NULL;
}

const Algorithm betweenness = {
    .inputs = {EDGES_AS_GRAPH},
    .accepts = accepts,
    .run = find_betweenness,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
