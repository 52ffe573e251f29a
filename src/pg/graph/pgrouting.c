/* The functions that take pgRouting's arguments and give the columns of its version 4.0. */
#include "postgres.h"

#include "executor/tuptable.h"
#include "pg/graph/estimates.h"
#include "pg/graph/query.h"
#include "pg/read/reader.h"
#include "utils/builtins.h"
#include "utils/selfuncs.h"

#define ESTIMATED_COMBINATIONS 100

/* What comes between the edges query and `directed`. As in pgRouting, these have no names,
 * and nor has the number of alternatives, which follows them. */
typedef enum Overload {
    START_AND_END,
    COMBINATIONS,
    ONE_LIST,
    STOPS,
    START_AND_DISTANCE,
    EDGES_ALONE
} Overload;

typedef struct Signature {
    Question question;
    Overload overload;
    const RowFormat *format;
} Signature;

static const Pairing pairings[] = {
    [START_AND_END] = EVERY_COMBINATION, [COMBINATIONS] = ONE_TO_ONE,
    [ONE_LIST] = EVERY_COMBINATION,      [STOPS] = NO_TARGETS,
    [START_AND_DISTANCE] = NO_TARGETS,   [EDGES_ALONE] = ALL_VERTICES};

static const Signature *signature_of(const Call *call)
{
    const Signature *signature = call->function->variant;
    Overload overload = signature->overload;
    int unnamed = overload == EDGES_ALONE                                       ? 1
                  : overload == START_AND_END || overload == START_AND_DISTANCE ? 3
                                                                                : 2;
    if (argument_place(call, "directed") != unnamed + (signature->question == ASK_ALTERNATIVES))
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
        asked->source_count = graph_query_add_argument(
            query, EDGE_SOURCE, call, 1, overload == STOPS ? "via_vids" : "start_vids");
    if (asked->pairing == EVERY_COMBINATION)
        asked->target_count = graph_query_add_argument(query, EDGE_TARGET, call,
                                                       overload == ONE_LIST ? 1 : 2, "end_vids");
}

/* False too if the function has no such argument. */
static bool is_on(const Call *call, const char *name)
{
    return argument_place(call, name) >= 0 && DatumGetBool(argument(call, name).value);
}

static int place_of_k(const Call *call)
{
    return argument_place(call, "directed") - 1;
}

/* False if no path is wanted. */
static bool ask_alternatives(const Call *call, PathParameters *asked)
{
    int32 k = DatumGetInt32(call->arguments[place_of_k(call)].value);
    if (k > MAX_ALTERNATIVES)
        refuse_argument("K", k, psprintf("Ask for at most %d paths.", MAX_ALTERNATIVES));
    asked->path_count = k;
    asked->adds_candidates = is_on(call, "heap_paths");
    return k > 0;
}

static Question question_without_cap(const Signature *signature)
{
    return format_has(signature->format, FIELD_VERTEX) ? ASK_PATHS : ASK_DISTANCES;
}

static void ask_nearest(const Call *call, const Signature *signature, PathParameters *asked)
{
    int64 cap = DatumGetInt64(argument(call, "cap").value);
    if (cap <= 0)
        asked->question = question_without_cap(signature);
    asked->path_count = Min(cap, PG_UINT32_MAX);
    /* The overloads with one start or one end have no `global`. */
    if (argument_place(call, "global") >= 0)
        asked->nearness = is_on(call, "global") ? NEAREST_OF_ALL : NEAREST_TO_EACH_SOURCE;
    else
        asked->nearness = asked->target_count == 1 ? NEAREST_TO_THE_TARGET : NEAREST_TO_EACH_SOURCE;
}

static RowStream *start(const Call *call)
{
    const Signature *signature = signature_of(call);
    Overload overload = signature->overload;
    InputTable edges = table_of_query(call->arguments[0], "the edges query");
    GraphQuery query;
    graph_query_start(&query, edges, is_on(call, "equicost") ? ASK_FOREST : signature->question,
                      pairings[overload], *signature->format);
    PathParameters *asked = &query.parameters;
    asked->format.pgrouting = true;
    asked->layout.directed = DatumGetBool(argument(call, "directed").value);
    asked->layout.negative = NEGATIVE_SKIP;
    find_pgrouting_columns(&query.edges, overload != EDGES_ALONE, &asked->layout);
    add_vertices(&query, call, overload);
    if (signature->question == ASK_ALTERNATIVES && !ask_alternatives(call, asked))
        return NULL;
    if (signature->question == ASK_NEAREST)
        ask_nearest(call, signature, asked);
    asked->needs_every_leg = is_on(call, "strict");
    asked->avoids_u_turns = overload == STOPS && !is_on(call, "u_turn_on_edge");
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
    Question question = signature->question;
    if (question == ASK_TOUR)
        return estimate_graph_rows(question, ONE_TO_ONE, vertices, sources, sources);
    double rows =
        estimate_graph_rows(question == ASK_NEAREST ? question_without_cap(signature) : question,
                            pairings[overload], vertices, sources, targets);
    if (question == ASK_ALTERNATIVES)
        return rows * estimate_count(call, place_of_k(call));
    if (question != ASK_NEAREST)
        return rows;
    double cap = estimate_count(call, argument_place(call, "cap"));
    const Const *global = argument_constant(call, "global");
    double kept = global && !DatumGetBool(global->constvalue) ? cap * sources : cap;
    double pairs = overload == COMBINATIONS ? sources : sources * targets;
    return cap > 0 && kept < pairs ? rows * kept / pairs : rows;
}

static const RowFormat paths = FIELDS(FIELD_SEQ, FIELD_STEP, FIELD_SOURCE, FIELD_TARGET,
                                      FIELD_VERTEX, FIELD_EDGE, FIELD_COST, FIELD_DISTANCE);
static const RowFormat trees = FIELDS(FIELD_SEQ, FIELD_DEPTH, FIELD_SOURCE, FIELD_PREDECESSOR,
                                      FIELD_VERTEX, FIELD_EDGE, FIELD_COST, FIELD_DISTANCE);

#define NUMBERED_PATH                                                                              \
    FIELD_SEQ, FIELD_PATH, FIELD_STEP, FIELD_SOURCE, FIELD_TARGET, FIELD_VERTEX, FIELD_EDGE,       \
        FIELD_COST, FIELD_DISTANCE
static const RowFormat alternatives = FIELDS(NUMBERED_PATH);
static const RowFormat tour = FIELDS(NUMBERED_PATH, FIELD_TOTAL);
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
DEFINE(gpu_ksp, , ASK_ALTERNATIVES, START_AND_END, &alternatives)
DEFINE(gpu_ksp, _combinations, ASK_ALTERNATIVES, COMBINATIONS, &alternatives)
DEFINE(gpu_dijkstravia, , ASK_TOUR, STOPS, &tour)
DEFINE(gpu_dijkstranear, , ASK_NEAREST, START_AND_END, &paths)
DEFINE(gpu_dijkstranear, _combinations, ASK_NEAREST, COMBINATIONS, &paths)
DEFINE(gpu_dijkstranearcost, , ASK_NEAREST, START_AND_END, &costs)
DEFINE(gpu_dijkstranearcost, _combinations, ASK_NEAREST, COMBINATIONS, &costs)
