/* The functions that take pgRouting's arguments and give the columns of its version 4.0. */
#include "postgres.h"

#include "pg/graph/estimates.h"
#include "pg/graph/pgrouting_query.h"

typedef struct Signature {
    Question question;
    Overload overload;
    const RowFormat *format;
} Signature;

/* The number of alternatives has no name either, and comes just before `directed`. */
static const Signature *signature_of(const Call *call)
{
    const Signature *signature = call->function->variant;
    if (argument_place(call, "directed") !=
        1 + count_arguments(signature->overload) + (signature->question == ASK_ALTERNATIVES))
        refuse_declaration();
    return signature;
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
    GraphQuery query;
    pgrouting_query_start(&query, call, signature->question, overload, 1);
    PathParameters *asked = &query.parameters;
    asked->format = *signature->format;
    asked->format.pgrouting = true;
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
    PgroutingSize size = pgrouting_size(call, overload, 1, estimate_vertices(edges, edge_rows));
    double sources = size.sources;
    Question question = signature->question;
    if (question == ASK_TOUR)
        return estimate_graph_rows(question, ONE_TO_ONE, size.vertices, sources, sources);
    double rows =
        estimate_graph_rows(question == ASK_NEAREST ? question_without_cap(signature) : question,
                            size.pairing, size.vertices, sources, size.targets);
    if (question == ASK_ALTERNATIVES)
        return rows * estimate_count(call, place_of_k(call));
    if (question != ASK_NEAREST)
        return rows;
    double cap = estimate_count(call, argument_place(call, "cap"));
    const Const *global = argument_constant(call, "global");
    double kept = global && !DatumGetBool(global->constvalue) ? cap * sources : cap;
    double pairs = overload == COMBINATIONS ? sources : sources * size.targets;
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

DEFINE_OVERLOAD(gpu_dijkstra, , ASK_PATHS, START_AND_END, &paths)
DEFINE_OVERLOAD(gpu_dijkstra, _combinations, ASK_PATHS, COMBINATIONS, &paths)
DEFINE_OVERLOAD(gpu_dijkstracost, , ASK_DISTANCES, START_AND_END, &costs)
DEFINE_OVERLOAD(gpu_dijkstracost, _combinations, ASK_DISTANCES, COMBINATIONS, &costs)
DEFINE_OVERLOAD(gpu_dijkstracostmatrix, , ASK_DISTANCES, ONE_LIST, &costs)
DEFINE_OVERLOAD(gpu_drivingdistance, , ASK_TREES, START_AND_DISTANCE, &trees)
DEFINE_OVERLOAD(gpu_johnson, , ASK_DISTANCES, EDGES_ALONE, &costs)
DEFINE_OVERLOAD(gpu_floydwarshall, , ASK_DISTANCES, EDGES_ALONE, &costs)
DEFINE_OVERLOAD(gpu_ksp, , ASK_ALTERNATIVES, START_AND_END, &alternatives)
DEFINE_OVERLOAD(gpu_ksp, _combinations, ASK_ALTERNATIVES, COMBINATIONS, &alternatives)
DEFINE_OVERLOAD(gpu_dijkstravia, , ASK_TOUR, STOPS, &tour)
DEFINE_OVERLOAD(gpu_dijkstranear, , ASK_NEAREST, START_AND_END, &paths)
DEFINE_OVERLOAD(gpu_dijkstranear, _combinations, ASK_NEAREST, COMBINATIONS, &paths)
DEFINE_OVERLOAD(gpu_dijkstranearcost, , ASK_NEAREST, START_AND_END, &costs)
DEFINE_OVERLOAD(gpu_dijkstranearcost, _combinations, ASK_NEAREST, COMBINATIONS, &costs)
