/* The SQL functions for shortest paths. */
#include "postgres.h"

#include <math.h>

#include "pg/arguments/arguments.h"
#include "pg/arguments/options.h"
#include "pg/graph/estimates.h"
#include "pg/graph/query.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/selfuncs.h"

/* Where a function has each argument. The edges come first, and 0 means that there is none. */
typedef struct Signature {
    Question question;
    Pairing pairing;
    bool takes_arrays;
    int sources;
    int targets;
    int directed;
    int limit;
    RowFormat format;
} Signature;

/* These follow, in every function. */
enum { ROLE_NAMES, OPTIONS = ROLE_NAMES + ONEWAY_ROLE, COMMON_ARGUMENTS };

enum { METHOD, NEGATIVE, EXCLUDE_EDGES, MAX_COST, REVERSE, ONEWAY_COLUMN, OPTION_COUNT };

static const char *const methods[] = {[METHOD_AUTO] = "auto", [METHOD_MASK] = "mask", NULL};
static const char *const negative_rules[] = {
    [NEGATIVE_ERROR] = "error", [NEGATIVE_SKIP] = "skip", [NEGATIVE_ALLOW] = "allow", NULL};

static const Signature *signature_of(const Call *call)
{
    const Signature *signature = call->function->variant;
    call_arguments(call, Max(signature->directed, signature->limit) + 1 + COMMON_ARGUMENTS);
    return signature;
}

static bool counts_hops(const Signature *signature)
{
    return format_has(&signature->format, FIELD_HOPS);
}

static double read_limit(const Signature *signature, const NullableDatum *arguments)
{
    if (!signature->limit || arguments[signature->limit].isnull)
        return get_float8_infinity();
    Datum given = arguments[signature->limit].value;
    double limit = counts_hops(signature) ? DatumGetInt32(given) : DatumGetFloat8(given);
    if (isnan(limit) || limit < 0)
        refuse_argument(counts_hops(signature) ? "max_depth" : "max_distance", limit,
                        "Use a number from 0 up, or NULL to reach every vertex.");
    return limit;
}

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

static void add_excluded_edges(GraphQuery *query, const Option *option, ColumnKind id_kind)
{
    int column = query->parameters.layout.id_column;
    if (option->items && column == NO_COLUMN)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"%s\" needs edge ids, and %s has no id column", option->key,
                       query->edges.source.label),
                errdetail_columns(&query->edges), errhint("Name one with id_column."));
    ListCell *cell;
    foreach (cell, option->items) {
        JsonbValue *id = lfirst(cell);
        if (id->type == jbvNumeric)
            graph_query_add_id(query, column, option->key, NUMERICOID,
                               NumericGetDatum(id->val.numeric));
        else if (id->type == jbvString && id_kind == COLUMN_TEXT)
            graph_query_add_id(
                query, column, option->key, TEXTOID,
                PointerGetDatum(cstring_to_text_with_len(id->val.string.val, id->val.string.len)));
        else
            option_refuse(option, id, "Use an array of edge ids.");
    }
    query->parameters.excluded_count = list_length(option->items);
}

static void add_vertices(GraphQuery *query, const Call *call, const Signature *signature)
{
    PathParameters *asked = &query->parameters;
    bool arrays = signature->takes_arrays;
    if (signature->sources)
        asked->source_count = graph_query_add_argument(query, EDGE_SOURCE, call, signature->sources,
                                                       arrays ? "sources" : "source");
    if (signature->targets)
        asked->target_count = graph_query_add_argument(query, EDGE_TARGET, call, signature->targets,
                                                       arrays ? "targets" : "target");
    if (signature->pairing == ONE_TO_ONE && asked->source_count != asked->target_count)
        ereport(
            ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("there are %u sources but %u targets", asked->source_count, asked->target_count),
            errhint("Pass arrays of equal length, or use gpu_distances for every combination."));
    asked->vertices_must_exist = !arrays;
}

/* As an argument would name it. */
static NullableDatum column_name_in(const Option *option)
{
    if (!option->given || option->json->type == jbvNull)
        return (NullableDatum){.isnull = true};
    if (option->json->type != jbvString)
        option_refuse(option, option->json, "Use a column's name, or \"\" for none.");
    return (NullableDatum){CStringGetTextDatum(option_text(option, option->json)), false};
}

static RowStream *start(const Call *call, ColumnKind id_kind)
{
    const Signature *signature = signature_of(call);
    const NullableDatum *common =
        call->arguments + list_length(call->expression->args) - COMMON_ARGUMENTS;
    Option options[OPTION_COUNT] = {
        [METHOD] = {"method", CHOICE(methods)},
        [NEGATIVE] = {"negative", CHOICE(negative_rules)},
        [EXCLUDE_EDGES] = {"exclude_edges", OPTION_LIST, .items = NIL},
        [MAX_COST] = {"max_cost", REAL(INFINITY, 0, INFINITY)},
        [REVERSE] = {"reverse", SWITCH(false)},
        [ONEWAY_COLUMN] = {"oneway_column", OPTION_JSON, .json = NULL},
    };
    options_parse(common[OPTIONS], options, OPTION_COUNT, NULL);

    GraphQuery query;
    graph_query_start(&query, argument_table(call->arguments[0], "edges"), signature->question,
                      signature->pairing, signature->format);
    PathParameters *asked = &query.parameters;
    asked->count_hops = counts_hops(signature);
    asked->max_distance = read_limit(signature, call->arguments);
    asked->method = options[METHOD].choice;
    asked->max_cost = options[MAX_COST].number;
    asked->reverse = options[REVERSE].is_on;
    asked->layout.directed =
        DatumGetBool(argument_required(call->arguments[signature->directed], "directed"));
    NullableDatum names[EDGE_ROLES] = {[ONEWAY_ROLE] = column_name_in(&options[ONEWAY_COLUMN])};
    memcpy(names, common + ROLE_NAMES, ONEWAY_ROLE * sizeof *names);
    EdgeNeeds needs = {id_kind, .adds_costs = !asked->count_hops || options[MAX_COST].given,
                       .shows_ids = format_has(&signature->format, FIELD_EDGE),
                       .closes_edges = options[EXCLUDE_EDGES].items != NIL};
    find_edge_columns(&query.edges, names, needs, &asked->layout);
    if (asked->layout.oneway_column != NO_COLUMN)
        strlcpy(asked->oneway_name,
                NameStr(query.edges.columns.items[asked->layout.oneway_column].name),
                sizeof asked->oneway_name);
    asked->layout.negative = negative_rule(&options[NEGATIVE], &asked->layout);
    add_vertices(&query, call, signature);
    add_excluded_edges(&query, &options[EXCLUDE_EDGES], id_kind);

    return graph_query_run(&query, call);
}

static RowStream *start_with_integer_ids(const Call *call)
{
    return start(call, COLUMN_INTEGER);
}

static RowStream *start_with_text_ids(const Call *call)
{
    return start(call, COLUMN_TEXT);
}

static double estimate(const Call *call, Oid edges, double edge_rows)
{
    const Signature *signature = signature_of(call);
    const Const *limit = list_nth(call->expression->args, signature->limit);
    bool unlimited =
        !signature->limit ||
        (IsA(limit, Const) && (limit->constisnull || (limit->consttype == FLOAT8OID &&
                                                      isinf(DatumGetFloat8(limit->constvalue)))));
    double vertices = estimate_vertices(edges, edge_rows) * (unlimited ? 1 : DEFAULT_INEQ_SEL);
    return estimate_graph_rows(signature->question, signature->pairing, vertices,
                               estimate_ids(call, signature->sources),
                               estimate_ids(call, signature->targets));
}

#define TREE FIELD_VERTEX, FIELD_DISTANCE, FIELD_PREDECESSOR, FIELD_EDGE
#define TREES FIELD_SOURCE, TREE
#define HOPS FIELD_VERTEX, FIELD_HOPS, FIELD_PREDECESSOR, FIELD_EDGE
#define PATH FIELD_STEP, FIELD_VERTEX, FIELD_EDGE, FIELD_FORWARD, FIELD_COST, FIELD_DISTANCE
#define PAIR FIELD_SOURCE, FIELD_TARGET, FIELD_DISTANCE

#define DEFINE_BOTH_FORMS(name, ...)                                                               \
    static const Signature name##_signature = {__VA_ARGS__};                                       \
    DEFINE_ROW_FUNCTION(name, start_with_integer_ids, estimate, .variant = &name##_signature)      \
    DEFINE_ROW_FUNCTION(name##_text, start_with_text_ids, estimate, .variant = &name##_signature)

/* clang-format off */
/* After the pairing: takes_arrays, and the places of the sources, targets, directed and limit. */
DEFINE_BOTH_FORMS(gpu_sssp,           ASK_TREES,     NO_TARGETS,        false, 1, 0, 2, 3, FIELDS(TREE))
DEFINE_BOTH_FORMS(gpu_bfs,            ASK_TREES,     NO_TARGETS,        false, 1, 0, 2, 3, FIELDS(HOPS))
DEFINE_BOTH_FORMS(gpu_path,           ASK_PATHS,     EVERY_COMBINATION, false, 1, 2, 3, 0, FIELDS(PATH))
DEFINE_BOTH_FORMS(gpu_distances,      ASK_DISTANCES, EVERY_COMBINATION, true,  1, 2, 3, 0, FIELDS(PAIR))
DEFINE_BOTH_FORMS(gpu_pair_distances, ASK_DISTANCES, ONE_TO_ONE,        true,  1, 2, 3, 0, FIELDS(PAIR))
DEFINE_BOTH_FORMS(gpu_within,         ASK_TREES,     NO_TARGETS,        true,  1, 0, 3, 2, FIELDS(TREES))
DEFINE_BOTH_FORMS(gpu_nearest,        ASK_FOREST,    NO_TARGETS,        true,  1, 0, 2, 3, FIELDS(TREES))
DEFINE_BOTH_FORMS(gpu_apsp,           ASK_DISTANCES, ALL_VERTICES,      true,  0, 0, 1, 0, FIELDS(PAIR))
/* clang-format on */
