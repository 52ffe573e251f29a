/* pgRouting's functions for turn restrictions, and for points in the middle of edges. */
#include "postgres.h"

#include "pg/connection/settings.h"
#include "pg/graph/estimates.h"
#include "pg/graph/pgrouting_query.h"
#include "pg/graph/restrictions.h"
#include "pg/graph/waypoints.h"

/* The queries come in this order: edges, restrictions, points. */
typedef struct Signature {
    Question question;
    Overload overload;
    bool has_restrictions;
    bool has_points;
} Signature;

static int place_of_ids(const Signature *signature)
{
    return 1 + signature->has_restrictions + signature->has_points;
}

/* It has no name, and comes just before `directed` in the overloads that take one. */
static Side read_driving_side(const Call *call, const Signature *signature)
{
    int place = place_of_ids(signature) + count_arguments(signature->overload);
    bool is_given = argument_place(call, "directed") == place + 1;
    if (!is_given && argument_place(call, "directed") != place)
        refuse_declaration();
    Side side = is_given ? driving_side_of(call->arguments[place].value) : SIDE_RIGHT;
    return is_on(call, "directed") ? side : SIDE_BOTH;
}

static double read_limit(const Call *call, const Signature *signature)
{
    if (signature->overload != START_AND_DISTANCE)
        return INFINITY;
    double limit = DatumGetFloat8(call->arguments[place_of_ids(signature) + 1].value);
    if (isnan(limit) || limit < 0)
        refuse_argument("distance", limit, "Use a number from 0 up.");
    return limit;
}

static RowStream *start(const Call *call)
{
    const Signature *signature = call->function->variant;
    Side driving_side = read_driving_side(call, signature);
    GraphQuery query;
    pgrouting_query_start(&query, call, signature->question, signature->overload,
                          place_of_ids(signature));
    const PathParameters *ids = &query.parameters;
    WaypointParameters asked = {
        ids->layout,
        {INFINITY, read_limit(call, signature),
         irregpu_enable_hierarchy ? METHOD_AUTO : METHOD_NO_HIERARCHY,
         .skips_stray_restrictions = true},
        ids->question,
        ids->pairing,
        driving_side,
        ids->source_count,
        ids->target_count,
        signature->has_points
            ? append_waypoints(&query.cells, call->arguments[place_of_ids(signature) - 1])
            : 0,
        /* Without points, each edge has its row even if a route takes it twice running. */
        !signature->has_points || is_on(call, "details")};
    JobRequest request = {
        .function = call->function->name,
        .algorithm = ALGORITHM_WAYPOINTS,
        .parameters = BYTES_OF(asked),
        .inputs = {[GRAPH_EDGES] = edges_as_input(&query.edges, &asked.layout),
                   [GRAPH_IDS] = {.value = bytes_of_buffer(&query.cells)}},
        .result = NUMBER_COLUMNS(waypoint_columns(asked.question)),
    };
    InputTable restrictions;
    if (signature->has_restrictions) {
        restrictions = table_of_query(call->arguments[1], "the restrictions query");
        request.inputs[GRAPH_RESTRICTIONS] = restrictions_as_input(&restrictions);
    }
    return job_run(&request);
}

static double estimate(const Call *call, Oid edges, double edge_rows)
{
    const Signature *signature = call->function->variant;
    PgroutingSize size = pgrouting_size(call, signature->overload, place_of_ids(signature),
                                        estimate_vertices(edges, edge_rows));
    return estimate_graph_rows(signature->question, size.pairing, size.vertices, size.sources,
                               size.targets);
}

DEFINE_OVERLOAD(gpu_trsp, , ASK_PATHS, START_AND_END, true, false)
DEFINE_OVERLOAD(gpu_trsp, _combinations, ASK_PATHS, COMBINATIONS, true, false)
DEFINE_OVERLOAD(gpu_trsp_withpoints, , ASK_PATHS, START_AND_END, true, true)
DEFINE_OVERLOAD(gpu_trsp_withpoints, _combinations, ASK_PATHS, COMBINATIONS, true, true)
DEFINE_OVERLOAD(gpu_withpoints, , ASK_PATHS, START_AND_END, false, true)
DEFINE_OVERLOAD(gpu_withpoints, _combinations, ASK_PATHS, COMBINATIONS, false, true)
DEFINE_OVERLOAD(gpu_withpointscost, , ASK_DISTANCES, START_AND_END, false, true)
DEFINE_OVERLOAD(gpu_withpointscost, _combinations, ASK_DISTANCES, COMBINATIONS, false, true)
DEFINE_OVERLOAD(gpu_withpointscostmatrix, , ASK_DISTANCES, ONE_LIST, false, true)
DEFINE_OVERLOAD(gpu_withpointsdd, , ASK_TREES, START_AND_DISTANCE, false, true)
