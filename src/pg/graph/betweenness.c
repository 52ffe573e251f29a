/* gpu_betweenness and gpu_edge_betweenness. */
#include "postgres.h"

#include "graph/betweenness/parameters.h"
#include "pg/graph/estimates.h"
#include "pg/graph/layout.h"

typedef struct Variant {
    ColumnKind id_kind;
    bool of_edges;
} Variant;

static ResultColumns result_of(const Variant *variant)
{
    ResultColumns result =
        variant->of_edges
            ? (ResultColumns){EDGE_SCORE_COLUMNS, TEXT_AT(SCORED_EDGE) | TEXT_AT(SCORED_SOURCE) |
                                                      TEXT_AT(SCORED_TARGET)}
            : (ResultColumns){VERTEX_SCORE_COLUMNS, TEXT_AT(SCORED_VERTEX)};
    return variant->id_kind == COLUMN_TEXT ? result : NUMBER_COLUMNS(result.count);
}

static RowStream *start(const Call *call)
{
    const Variant *variant = call->function->variant;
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
    EdgeNeeds needs = {variant->id_kind, .adds_costs = true, .shows_ids = variant->of_edges,
                       .cost_use = COSTS_OF_BETWEENNESS};
    BetweennessParameters asked = {
        layout_of_edges(call, &edges, needs, directed, &options[NEGATIVE], &options[ONEWAY]),
        (int64)options[SEED].number, samples, variant->of_edges};
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_BETWEENNESS,
        .parameters = BYTES_OF(asked),
        .inputs = {[GRAPH_EDGES] = edges_as_input(&edges, &asked.layout)},
        .result = result_of(variant),
    });
}

static double estimate_rows(const Call *call, Oid edges, double edge_rows)
{
    const Variant *variant = call->function->variant;
    return variant->of_edges ? edge_rows : estimate_vertices(edges, edge_rows);
}

#define DEFINE_FORM(name, ...)                                                                     \
    DEFINE_ROW_FUNCTION(name, start, estimate_rows, .variant = &(const Variant){__VA_ARGS__})

DEFINE_FORM(gpu_betweenness, COLUMN_INTEGER, false)
DEFINE_FORM(gpu_betweenness_text, COLUMN_TEXT, false)
DEFINE_FORM(gpu_edge_betweenness, COLUMN_INTEGER, true)
DEFINE_FORM(gpu_edge_betweenness_text, COLUMN_TEXT, true)
