/* The SQL functions for shortest paths. */
#include "postgres.h"

#include <math.h>

#include "pg/graph/estimates.h"
#include "pg/graph/query.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/selfuncs.h"

typedef struct Signature {
    ColumnKind id_kind;
    Question question;
    Pairing pairing;
    RowFormat format;
} Signature;

enum { METHOD, NEGATIVE, EXCLUDE_EDGES, MAX_COST, REVERSE, ONEWAY, MAX_DISTANCE, OPTION_COUNT };

static const char *const methods[] = {
    [METHOD_AUTO] = "auto", [METHOD_MASK] = "mask", [METHOD_HIERARCHY] = "hierarchy", NULL};

static bool counts_hops(const Signature *signature)
{
    return format_has(&signature->format, FIELD_HOPS);
}

static const char *limit_name(const Signature *signature)
{
    return counts_hops(signature) ? "max_depth" : "max_distance";
}

static double read_limit(const Call *call, const Signature *signature)
{
    const char *name = limit_name(signature);
    if (argument(call, name).isnull)
        return get_float8_infinity();
    Datum given = argument(call, name).value;
    double limit = counts_hops(signature) ? DatumGetInt32(given) : DatumGetFloat8(given);
    if (isnan(limit) || limit < 0)
        refuse_argument(name, limit, "Use a number from 0 up, or NULL to reach every vertex.");
    return limit;
}

/* A function takes one vertex for an end, an array of them, or neither, which gives -1. */
static int place_of_vertices(const Call *call, int end)
{
    return Max(argument_place(call, end == EDGE_SOURCE ? "source" : "target"),
               argument_place(call, end == EDGE_SOURCE ? "sources" : "targets"));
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
    uint32_t *counts[] = {
        [EDGE_SOURCE] = &asked->source_count, [EDGE_TARGET] = &asked->target_count};
    for (int end = EDGE_SOURCE; end <= EDGE_TARGET; end++) {
        int place = place_of_vertices(call, end);
        *counts[end] =
            place < 0 ? 0 : graph_query_add_argument(query, end, call, place, call->names[place]);
    }
    if (signature->pairing == ONE_TO_ONE && asked->source_count != asked->target_count)
        ereport(
            ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("there are %u sources but %u targets", asked->source_count, asked->target_count),
            errhint("Pass arrays of equal length, or use gpu_distances for every combination."));
    asked->vertices_must_exist = argument_place(call, "source") >= 0;
}

static RowStream *start(const Call *call)
{
    const Signature *signature = call->function->variant;
    Option options[OPTION_COUNT] = {
        [METHOD] = {"method", CHOICE(methods)},
        [NEGATIVE] = negative_option,
        [EXCLUDE_EDGES] = {"exclude_edges", OPTION_LIST, .items = NIL},
        [MAX_COST] = {"max_cost", REAL(INFINITY, 0, INFINITY)},
        [REVERSE] = {"reverse", SWITCH(false)},
        [ONEWAY] = oneway_option,
        [MAX_DISTANCE] = {"max_distance", REAL(INFINITY, 0, INFINITY)},
    };
    bool takes_limit = argument_place(call, limit_name(signature)) >= 0;
    options_parse(argument(call, "options"), options, takes_limit ? MAX_DISTANCE : OPTION_COUNT,
                  NULL);

    GraphQuery query;
    graph_query_start(&query, argument_table(call, "edges"), signature->question,
                      signature->pairing, signature->format);
    PathParameters *asked = &query.parameters;
    if (signature->question == ASK_ALTERNATIVES)
        asked->path_count = argument_count(call, "k", MAX_ALTERNATIVES);
    asked->count_hops = counts_hops(signature);
    asked->max_distance = takes_limit ? read_limit(call, signature) : options[MAX_DISTANCE].number;
    asked->method = options[METHOD].choice;
    asked->max_cost = options[MAX_COST].number;
    asked->reverse = options[REVERSE].is_on;
    bool directed = DatumGetBool(argument_required(call, "directed"));
    EdgeNeeds needs = {signature->id_kind,
                       .adds_costs = !asked->count_hops || options[MAX_COST].given,
                       .shows_ids = format_has(&signature->format, FIELD_EDGE),
                       .closes_edges = options[EXCLUDE_EDGES].items != NIL};
    asked->layout =
        layout_of_edges(call, &query.edges, needs, directed, &options[NEGATIVE], &options[ONEWAY]);
    add_vertices(&query, call, signature);
    add_excluded_edges(&query, &options[EXCLUDE_EDGES], signature->id_kind);

    return graph_query_run(&query, call);
}

static double estimate(const Call *call, Oid edges, double edge_rows)
{
    const Signature *signature = call->function->variant;
    const Const *limit = argument_constant(call, limit_name(signature));
    bool unlimited = argument_place(call, limit_name(signature)) < 0 ||
                     (limit && (limit->constisnull || (limit->consttype == FLOAT8OID &&
                                                       isinf(DatumGetFloat8(limit->constvalue)))));
    double vertices = estimate_vertices(edges, edge_rows) * (unlimited ? 1 : DEFAULT_INEQ_SEL);
    double paths = signature->question == ASK_ALTERNATIVES
                       ? estimate_count(call, argument_place(call, "k"))
                       : 1;
    return paths * estimate_graph_rows(signature->question, signature->pairing, vertices,
                                       estimate_ids(call, place_of_vertices(call, EDGE_SOURCE)),
                                       estimate_ids(call, place_of_vertices(call, EDGE_TARGET)));
}

#define TREE FIELD_VERTEX, FIELD_DISTANCE, FIELD_PREDECESSOR, FIELD_EDGE
#define TREES FIELD_SOURCE, TREE
#define HOPS FIELD_VERTEX, FIELD_HOPS, FIELD_PREDECESSOR, FIELD_EDGE
#define PATH FIELD_STEP, FIELD_VERTEX, FIELD_EDGE, FIELD_FORWARD, FIELD_COST, FIELD_DISTANCE
#define PAIR FIELD_SOURCE, FIELD_TARGET, FIELD_DISTANCE

#define DEFINE_BOTH_FORMS(name, ...)                                                               \
    DEFINE_ROW_FUNCTION(name, start, estimate,                                                     \
                        .variant = &(const Signature){COLUMN_INTEGER, __VA_ARGS__})                \
    DEFINE_ROW_FUNCTION(name##_text, start, estimate,                                              \
                        .variant = &(const Signature){COLUMN_TEXT, __VA_ARGS__})

/* clang-format off */
DEFINE_BOTH_FORMS(gpu_sssp,           ASK_TREES,        NO_TARGETS,        FIELDS(TREE))
DEFINE_BOTH_FORMS(gpu_bfs,            ASK_TREES,        NO_TARGETS,        FIELDS(HOPS))
DEFINE_BOTH_FORMS(gpu_path,           ASK_PATHS,        EVERY_COMBINATION, FIELDS(PATH))
DEFINE_BOTH_FORMS(gpu_paths,          ASK_ALTERNATIVES, EVERY_COMBINATION, FIELDS(FIELD_PATH, PATH))
DEFINE_BOTH_FORMS(gpu_distances,      ASK_DISTANCES,    EVERY_COMBINATION, FIELDS(PAIR))
DEFINE_BOTH_FORMS(gpu_pair_distances, ASK_DISTANCES,    ONE_TO_ONE,        FIELDS(PAIR))
DEFINE_BOTH_FORMS(gpu_within,         ASK_TREES,        NO_TARGETS,        FIELDS(TREES))
DEFINE_BOTH_FORMS(gpu_nearest,        ASK_FOREST,       NO_TARGETS,        FIELDS(TREES))
DEFINE_BOTH_FORMS(gpu_apsp,           ASK_DISTANCES,    ALL_VERTICES,      FIELDS(PAIR))
/* clang-format on */
