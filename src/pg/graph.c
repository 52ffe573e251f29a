/* The SQL functions for shortest paths. */
#include "postgres.h"

#include <math.h>

#include "access/relation.h"
#include "pg/arguments.h"
#include "pg/graph_columns.h"
#include "pg/options.h"
#include "pg/row_function.h"
#include "utils/float.h"
#include "utils/selfuncs.h"

enum {
    ARG_EDGES,
    ARG_SOURCE,
    ARG_DIRECTED,
    ARG_LIMIT,
    ARG_SOURCE_COLUMN,
    ARG_TARGET_COLUMN,
    ARG_COST_COLUMN,
    ARG_REVERSE_COST_COLUMN,
    ARG_ID_COLUMN,
    ARG_OPTIONS,
    ARG_COUNT
};

static const char *const methods[] = {[METHOD_AUTO] = "auto", [METHOD_MASK] = "mask", NULL};
static const char *const negative_rules[] = {
    [NEGATIVE_ERROR] = "error", [NEGATIVE_SKIP] = "skip", [NEGATIVE_ALLOW] = "allow", NULL};

/* With a reverse cost the table is in pgRouting's layout, where a negative cost means no arc. */
static NegativeCosts negative_rule(const Option *option, const EdgeLayout *layout)
{
    if (layout->reverse_cost_column == NO_COLUMN)
        return option->choice;
    if (option->given && option->choice != NEGATIVE_SKIP)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"negative\" cannot be \"%s\" for a table with a reverse cost",
                       negative_rules[option->choice]),
                errdetail("In such a table a negative cost means that there is no arc."),
                errhint("Leave the option out, or pass reverse_cost_column => ''."));
    return NEGATIVE_SKIP;
}

static RowStream *start_tree(const char *function, const NullableDatum *arguments,
                             double max_distance, bool count_hops)
{
    Oid edges = DatumGetObjectId(argument_required(arguments[ARG_EDGES], "edges"));
    PathParameters parameters = {
        .source = DatumGetInt64(argument_required(arguments[ARG_SOURCE], "source")),
        .layout.directed = DatumGetBool(argument_required(arguments[ARG_DIRECTED], "directed")),
        .max_distance = max_distance,
        .count_hops = count_hops,
    };
    enum { OPTION_METHOD, OPTION_NEGATIVE };
    Option options[] = {[OPTION_METHOD] = {.key = "method", .choices = methods},
                        [OPTION_NEGATIVE] = {.key = "negative", .choices = negative_rules}};
    options_parse(arguments[ARG_OPTIONS], options, lengthof(options));
    EdgeColumnNames names = {
        .source = argument_text_or_null(arguments[ARG_SOURCE_COLUMN]),
        .target = argument_text_or_null(arguments[ARG_TARGET_COLUMN]),
        .cost = argument_text_or_null(arguments[ARG_COST_COLUMN]),
        .reverse_cost = argument_text_or_null(arguments[ARG_REVERSE_COST_COLUMN]),
        .id = argument_text_or_null(arguments[ARG_ID_COLUMN]),
    };

    Discovery discovery = {.relation = relation_open_input(edges)};
    find_edge_columns(&discovery, &names, !count_hops, &parameters.layout);
    parameters.method = options[OPTION_METHOD].choice;
    parameters.layout.negative = negative_rule(&options[OPTION_NEGATIVE], &parameters.layout);
    RowStream *stream =
        job_run(&(JobRequest){function, ALGORITHM_SHORTEST_PATHS, &parameters, sizeof parameters,
                              discovery.relation, &discovery.list});
    relation_close(discovery.relation, NoLock);
    return stream;
}

static double checked_limit(double limit, const char *name)
{
    if (isnan(limit) || limit < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must be zero or more, not %s", name, float8out_internal(limit)),
                errhint("Leave it out to reach every vertex."));
    return limit;
}

static RowStream *start_sssp(const NullableDatum *arguments)
{
    NullableDatum limit = arguments[ARG_LIMIT];
    double max_distance = limit.isnull ? get_float8_infinity() : DatumGetFloat8(limit.value);
    return start_tree("gpu_sssp", arguments, checked_limit(max_distance, "max_distance"), false);
}

static RowStream *start_bfs(const NullableDatum *arguments)
{
    NullableDatum limit = arguments[ARG_LIMIT];
    double max_depth = limit.isnull ? get_float8_infinity() : DatumGetInt32(limit.value);
    return start_tree("gpu_bfs", arguments, checked_limit(max_depth, "max_depth"), true);
}

static double estimate_tree(Relation relation, double edge_rows, List *arguments)
{
    const Const *limit = list_nth(arguments, ARG_LIMIT);
    bool unlimited = IsA(limit, Const) &&
                     (limit->constisnull ||
                      (limit->consttype == FLOAT8OID && isinf(DatumGetFloat8(limit->constvalue))));
    return estimate_vertices(relation, edge_rows) * (unlimited ? 1 : DEFAULT_INEQ_SEL);
}

DEFINE_ROW_FUNCTION(gpu_sssp, start_sssp, estimate_tree, ARG_COUNT, TREE_COLUMNS)
DEFINE_ROW_FUNCTION(gpu_bfs, start_bfs, estimate_tree, ARG_COUNT, TREE_COLUMNS)
