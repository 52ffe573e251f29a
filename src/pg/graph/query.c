#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "pg/connection/settings.h"
#include "pg/graph/query.h"
#include "pg/read/values.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#define MAX_IDS 10000000

GraphQuery graph_query_of(InputTable edges)
{
    GraphQuery query = {.parameters.pairing = NO_TARGETS, .edges = edges};
    initStringInfo(&query.cells);
    initStringInfo(&query.null_places);
    initStringInfo(&query.strings);
    return query;
}

void graph_query_start(GraphQuery *query, InputTable edges, Question question, Pairing pairing,
                       RowFormat format)
{
    *query = graph_query_of(edges);
    query->parameters = (PathParameters){.question = question,
                                         .pairing = pairing,
                                         .format = format,
                                         .max_distance = get_float8_infinity(),
                                         .max_cost = get_float8_infinity()};
}

void graph_query_add_id(GraphQuery *query, int column, const char *name, Oid type, Datum id)
{
    CHECK_FOR_INTERRUPTS();
    Column given = {.type = type, .kind = COLUMN_INTEGER};
    namestrcpy(&given.name, name);
    if (query->cells.len / sizeof(Value) == MAX_IDS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a call may name at most %d ids", MAX_IDS),
                errhint("Split %s over several calls.", name));
    Value cell = {.integer = query->strings.len};
    if (has_text_ids(&query->edges)) {
        /* A uuid has many spellings, and the table's is the usual one. */
        if (query->edges.columns.items[column].type == UUIDOID && type == TEXTOID) {
            id = DirectFunctionCall1(uuid_in, CStringGetDatum(TextDatumGetCString(id)));
            given.type = UUIDOID;
        }
        Text text = value_as_text(&given, id);
        appendBinaryStringInfo(&query->strings, text.bytes, (int)text.length);
        appendStringInfoChar(&query->strings, '\0');
    } else if (type_is_number(type)) {
        cell = value_as_number(&given, type, id);
    } else {
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("%s holds values of type %s", name, format_type_be(type)),
                errhint("Cast it to bigint[]."));
    }
    append_bytes(&query->cells, BYTES_OF(cell));
}

/* A pair keeps its row, so the NULL gets a cell that no search will use. */
static void add_null(GraphQuery *query, int column, const char *name)
{
    Value place = {.integer = (int64_t)(query->cells.len / sizeof(Value))};
    append_bytes(&query->null_places, BYTES_OF(place));
    query->parameters.null_count++;
    graph_query_add_id(query, column, name, INT8OID, Int64GetDatum(0));
}

uint32_t graph_query_add_argument(GraphQuery *query, int column, const Call *call, int place,
                                  const char *name)
{
    Datum value = value_required(call->arguments[place], name);
    Oid type = getBaseType(exprType(list_nth(call->expression->args, place)));
    if (!type_is_array(type)) {
        graph_query_add_id(query, column, name, type, value);
        return 1;
    }
    ArrayType *array = DatumGetArrayTypeP(value);
    Oid element_type = getBaseType(ARR_ELEMTYPE(array));
    ArrayIterator elements = array_create_iterator(array, 0, NULL);
    uint32_t count = 0;
    for (bool is_null; array_iterate(elements, &value, &is_null); count++) {
        if (is_null && query->parameters.pairing != ONE_TO_ONE)
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("element %u of %s is NULL", count + 1, name),
                    errhint("Leave it out, as array_remove(%s, NULL) does.", name));
        if (is_null)
            add_null(query, column, name);
        else
            graph_query_add_id(query, column, name, element_type, value);
    }
    return count;
}

static ResultColumns result_columns(const GraphQuery *query)
{
    const RowFormat *format = &query->parameters.format;
    ResultColumns result = NUMBER_COLUMNS(format->field_count);
    for (int i = 0; has_text_ids(&query->edges) && i < format->field_count; i++)
        if (format->fields[i] >= FIELD_SOURCE && format->fields[i] <= FIELD_EDGE)
            result.texts |= TEXT_AT(i);
    return result;
}

Bytes graph_query_pack_ids(GraphQuery *query)
{
    StringInfo arguments = &query->cells;
    for (size_t i = 0; has_text_ids(&query->edges) && i < arguments->len / sizeof(Value); i++)
        ((Value *)arguments->data)[i].integer += arguments->len + query->null_places.len;
    append_bytes(arguments, bytes_of_buffer(&query->null_places));
    append_bytes(arguments, bytes_of_buffer(&query->strings));
    return bytes_of_buffer(arguments);
}

RowStream *graph_query_run(GraphQuery *query, const Call *call)
{
    PathParameters *parameters = &query->parameters;
    if (parameters->method == METHOD_AUTO && !irregpu_enable_hierarchy)
        parameters->method = METHOD_NO_HIERARCHY;
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_SHORTEST_PATHS,
        .parameters = BYTES_OF(*parameters),
        .inputs = {[GRAPH_EDGES] = edges_as_input(&query->edges, &parameters->layout),
                   [GRAPH_IDS] = {.value = graph_query_pack_ids(query)}},
        .result = result_columns(query),
    });
}
