/* gpu_betweenness and gpu_edge_betweenness. */
#include "postgres.h"

#include "graph/betweenness/parameters.h"
#include "pg/graph/analysis.h"

static RowStream *start(const Call *call, bool of_edges)
{
    bool directed = DatumGetBool(argument_required(call, "directed"));
    uint32 samples =
        argument(call, "samples").isnull ? 0 : argument_count(call, "samples", PG_INT32_MAX);
    enum { NEGATIVE, ONEWAY, SEED };
    Option options[] = {negative_option, oneway_option, {"seed", RANDOM_SEED}};
    options_parse(argument(call, "options"), options, lengthof(options), NULL);
    if (options[NEGATIVE].choice == NEGATIVE_ALLOW)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"negative\" cannot be \"allow\" for betweenness"),
                errhint("Use \"skip\" to leave such edges out, or count hops with cost_column => "
                        "''."));

    InputTable edges = argument_table(call, "edges");
    EdgeNeeds needs = {id_kind_of(call), .adds_costs = true, .shows_ids = of_edges,
                       .cost_use = COSTS_OF_BETWEENNESS};
    BetweennessParameters asked = {
        layout_of_edges(call, &edges, needs, directed, &options[NEGATIVE], &options[ONEWAY]),
        (int64)options[SEED].number, samples, of_edges};
    return analysis_run(call, &edges,
                        (Analysis){ALGORITHM_BETWEENNESS, BYTES_OF(asked),
                                   of_edges ? EDGE_SCORE_COLUMNS : VERTEX_SCORE_COLUMNS,
                                   .id_columns = of_edges ? EDGE_SCORE_IDS : VERTEX_SCORE_IDS});
}

static RowStream *score_vertices(const Call *call)
{
    return start(call, false);
}

static RowStream *score_edges(const Call *call)
{
    return start(call, true);
}

static double a_row_for_each_edge(const Call *call, Oid edges, double edge_rows)
{
    (void)call, (void)edges;
    return edge_rows;
}

DEFINE_ANALYSIS(gpu_betweenness, score_vertices, a_row_for_each_vertex)
DEFINE_ANALYSIS(gpu_edge_betweenness, score_edges, a_row_for_each_edge)
