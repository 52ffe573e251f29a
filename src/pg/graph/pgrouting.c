/* The functions that take pgRouting's arguments and give the columns of its version 3.6. */
#include "postgres.h"

#include "executor/tuptable.h"
#include "pg/graph/estimates.h"
#include "pg/graph/query.h"
#include "pg/read/reader.h"
#include "utils/builtins.h"
#include "utils/selfuncs.h"

#define ESTIMATED_COMBINATIONS 100

/* What comes between the edges query and `directed`. As in pgRouting, these have no names. */
typedef enum Overload {
    START_AND_END,
    COMBINATIONS,
    ONE_LIST,
    START_AND_DISTANCE,
    EDGES_ALONE
} Overload;

typedef struct Signature {
    Question question;
    Overload overload;
    const RowFormat *format;
} Signature;

static const Pairing pairings[] = {[START_AND_END] = EVERY_COMBINATION,
                                   [COMBINATIONS] = ONE_TO_ONE,
                                   [ONE_LIST] = EVERY_COMBINATION,
                                   [START_AND_DISTANCE] = NO_TARGETS,
                                   [EDGES_ALONE] = ALL_VERTICES};

static const Signature *signature_of(const Call *call)
{
    const Signature *signature = call->function->variant;
    Overload overload = signature->overload;
    int unnamed = overload == EDGES_ALONE                            ? 1
                  : overload == COMBINATIONS || overload == ONE_LIST ? 2
                                                                     : 3;
    if (argument_place(call, "directed") != unnamed)
        refuse_declaration();
    return signature;
}

static InputTable table_of_query(NullableDatum query, const char *label)
{
    return (InputTable){.source = source_of_query(TextDatumGetCString(query.value), label)};
}

static uint32_t add_combinations(GraphQuery *query, NullableDatum query_text)
{
    InputTable pairs = table_of_query(query_text, "the combinations query");
    find_pgrouting_columns(&pairs, false, NULL);
    BufferedRows rows = buffered_rows_read(&pairs, ALL_ROWS);
    for (int end = EDGE_SOURCE; end <= EDGE_TARGET; end++) {
        const Column *column = &pairs.columns.items[end];
        const char *name = NameStr(column->name);
        while (buffered_rows_next(rows)) {
            NullableDatum id = {rows.row->tts_values[end], rows.row->tts_isnull[end]};
            graph_query_add_id(query, end, name, column->type, value_required(id, name));
        }
    }
    uint32_t count = tuplestore_tuple_count(rows.store);
    buffered_rows_free(rows);
    return count;
}

static void add_vertices(GraphQuery *query, const Call *call, Overload overload)
{
    PathParameters *asked = &query->parameters;
    if (overload == COMBINATIONS)
        asked->source_count = asked->target_count = add_combinations(query, call->arguments[1]);
    else if (overload != EDGES_ALONE)
        asked->source_count = graph_query_add_argument(query, EDGE_SOURCE, call, 1, "start_vids");
    if (asked->pairing == EVERY_COMBINATION)
        asked->target_count = graph_query_add_argument(query, EDGE_TARGET, call,
                                                       overload == ONE_LIST ? 1 : 2, "end_vids");
}

static bool is_equicost(const Call *call)
{
    return argument_place(call, "equicost") >= 0 && DatumGetBool(argument(call, "equicost").value);
}

static RowStream *start(const Call *call)
{
    const Signature *signature = signature_of(call);
    Overload overload = signature->overload;
    InputTable edges = table_of_query(call->arguments[0], "the edges query");
    GraphQuery query;
    graph_query_start(&query, edges, is_equicost(call) ? ASK_FOREST : signature->question,
                      pairings[overload], *signature->format);
    PathParameters *asked = &query.parameters;
    asked->format.pgrouting = true;
    asked->layout.directed = DatumGetBool(argument(call, "directed").value);
    asked->layout.negative = NEGATIVE_SKIP;
    find_pgrouting_columns(&query.edges, overload != EDGES_ALONE, &asked->layout);
    add_vertices(&query, call, overload);
    if (overload == START_AND_DISTANCE)
        asked->max_distance = DatumGetFloat8(call->arguments[2].value);
    /* Nothing lies within a negative distance, or within NaN. */
    return asked->max_distance >= 0 ? graph_query_run(&query, call) : NULL;
}

static double estimate(const Call *call, Oid edges, double edge_rows)
{
    const Signature *signature = signature_of(call);
    Overload overload = signature->overload;
    double vertices = estimate_vertices(edges, edge_rows) *
                      (overload == START_AND_DISTANCE ? DEFAULT_INEQ_SEL : 1);
    double sources = overload == COMBINATIONS ? ESTIMATED_COMBINATIONS : estimate_ids(call, 1);
    double targets = overload == START_AND_END ? estimate_ids(call, 2) : sources;
    return estimate_graph_rows(signature->question, pairings[overload], vertices, sources, targets);
}

static const RowFormat paths = FIELDS(FIELD_SEQ, FIELD_STEP, FIELD_SOURCE, FIELD_TARGET,
                                      FIELD_VERTEX, FIELD_EDGE, FIELD_COST, FIELD_DISTANCE);
static const RowFormat trees = FIELDS(FIELD_SEQ, FIELD_DEPTH, FIELD_SOURCE, FIELD_PREDECESSOR,
                                      FIELD_VERTEX, FIELD_EDGE, FIELD_COST, FIELD_DISTANCE);
static const RowFormat costs = FIELDS(FIELD_SOURCE, FIELD_TARGET, FIELD_DISTANCE);

/* An overload that needs a symbol of its own has a suffix. */
#define DEFINE(name, suffix, ...)                                                                  \
    DEFINE_ROW_FUNCTION_AS(name##suffix, #name, start, estimate,                                   \
                           .variant = &(const Signature){__VA_ARGS__})

DEFINE(gpu_dijkstra, , ASK_PATHS, START_AND_END, &paths)
DEFINE(gpu_dijkstra, _combinations, ASK_PATHS, COMBINATIONS, &paths)
DEFINE(gpu_dijkstracost, , ASK_DISTANCES, START_AND_END, &costs)
DEFINE(gpu_dijkstracost, _combinations, ASK_DISTANCES, COMBINATIONS, &costs)
DEFINE(gpu_dijkstracostmatrix, , ASK_DISTANCES, ONE_LIST, &costs)
DEFINE(gpu_drivingdistance, , ASK_TREES, START_AND_DISTANCE, &trees)
DEFINE(gpu_johnson, , ASK_DISTANCES, EDGES_ALONE, &costs)
DEFINE(gpu_floydwarshall, , ASK_DISTANCES, EDGES_ALONE, &costs)
