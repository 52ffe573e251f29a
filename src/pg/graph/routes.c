/* gpu_route, gpu_route_matrix and gpu_catchment. */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "graph/routes/parameters.h"
#include "pg/connection/settings.h"
#include "pg/graph/estimates.h"
#include "pg/graph/places.h"
#include "pg/graph/restrictions.h"
#include "pg/read/values.h"
#include "utils/builtins.h"
#include "utils/numeric.h"
#include "utils/selfuncs.h"

typedef struct Signature {
    AlgorithmId algorithm;
    const char *sources;
    int columns;
} Signature;

enum {
    METHOD = PLACE_OPTION_COUNT,
    EXCLUDE_EDGES,
    U_TURN_COST,
    STRAYS,
    MAX_DISTANCE,
    OPTION_COUNT
};

static uint32 append_excluded_edges(StringInfo value, const Option *option)
{
    Column given = {.type = NUMERICOID, .kind = COLUMN_INTEGER};
    namestrcpy(&given.name, option->key);
    ListCell *cell;
    foreach (cell, option->items) {
        JsonbValue *item = lfirst(cell);
        if (item->type != jbvNumeric)
            option_refuse(option, item, "Use an array of edge ids.");
        Value id = value_as_number(&given, NUMERICOID, NumericGetDatum(item->val.numeric));
        append_bytes(value, BYTES_OF(id));
    }
    return list_length(option->items);
}

static double read_limit(const Call *call)
{
    double limit = DatumGetFloat8(argument_required(call, "max_distance"));
    if (isnan(limit) || limit < 0)
        refuse_argument("max_distance", limit, "Use a number from 0 up.");
    return limit;
}

static RowStream *start(const Call *call)
{
    static const char *const methods[] = {"auto", "hierarchy", NULL};
    static const char *const strays[] = {"error", "skip", NULL};
    const Signature *signature = call->function->variant;
    Option options[OPTION_COUNT] = {
        [METHOD] = {"method", CHOICE(methods)},
        [EXCLUDE_EDGES] = {"exclude_edges", OPTION_LIST, .items = NIL},
        [U_TURN_COST] = {"u_turn_cost", REAL(INFINITY, 0, INFINITY)},
        [STRAYS] = {"stray_restrictions", CHOICE(strays)},
        [MAX_DISTANCE] = {"max_distance", REAL(INFINITY, 0, INFINITY)},
    };
    list_place_options(options);
    bool takes_limit = argument_place(call, "max_distance") >= 0;
    options_parse(argument(call, "options"), options, takes_limit ? MAX_DISTANCE : OPTION_COUNT,
                  NULL);
    if (options[PLACE_NEGATIVE].choice == NEGATIVE_ALLOW)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("%s cannot use negative costs", call->function->name),
                errhint("Pass options => '{\"negative\": \"skip\"}' to leave such edges out."));

    Network network;
    RouteParameters asked = {
        network_open(&network, call, options, true),
        .travel = {options[U_TURN_COST].number,
                   takes_limit ? read_limit(call) : options[MAX_DISTANCE].number,
                   options[METHOD].choice > 0 ? METHOD_HIERARCHY
                   : irregpu_enable_hierarchy ? METHOD_AUTO
                                              : METHOD_NO_HIERARCHY,
                   .skips_stray_restrictions = options[STRAYS].choice > 0}};
    StringInfo value = makeStringInfo();
    asked.source_count = append_points(value, call, signature->sources);
    if (argument_place(call, "targets") >= 0)
        asked.target_count = append_points(value, call, "targets");
    asked.travel.excluded_count = append_excluded_edges(value, &options[EXCLUDE_EDGES]);

    JobRequest request = {
        .function = call->function->name,
        .algorithm = signature->algorithm,
        .parameters = BYTES_OF(asked),
        .inputs = {NETWORK_AS_INPUTS(&network, &asked.places), [GRAPH_IDS] = {.value =
                                                                                  bytes_of_buffer(
                                                                                      value)}},
        .result = NUMBER_COLUMNS(signature->columns),
    };
    InputTable restrictions;
    if (!argument(call, "restrictions").isnull) {
        restrictions = argument_table(call, "restrictions");
        request.inputs[GRAPH_RESTRICTIONS] = restrictions_as_input(&restrictions);
    }
    return job_run(&request);
}

static double estimate(const Call *call, Oid edges, double edge_rows)
{
    const Signature *signature = call->function->variant;
    double sources = estimate_ids(call, argument_place(call, signature->sources));
    if (signature->algorithm == ALGORITHM_ROUTE)
        return estimate_graph_rows(ASK_PATHS, EVERY_COMBINATION,
                                   estimate_vertices(edges, edge_rows), sources - 1, 1);
    return sources * (signature->algorithm == ALGORITHM_CATCHMENT
                          ? edge_rows * DEFAULT_INEQ_SEL
                          : estimate_ids(call, argument_place(call, "targets")));
}

#define DEFINE(name, ...)                                                                          \
    DEFINE_ROW_FUNCTION(name, start, estimate, .variant = &(const Signature){__VA_ARGS__})

DEFINE(gpu_route, ALGORITHM_ROUTE, "stops", ROUTE_COLUMNS)
DEFINE(gpu_route_matrix, ALGORITHM_ROUTE_MATRIX, "sources", MATRIX_COLUMNS)
DEFINE(gpu_catchment, ALGORITHM_CATCHMENT, "sources", CATCHMENT_COLUMNS)
