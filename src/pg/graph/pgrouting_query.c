#include "postgres.h"

#include "executor/tuptable.h"
#include "pg/graph/estimates.h"
#include "pg/graph/pgrouting_query.h"
#include "pg/read/reader.h"
#include "utils/builtins.h"
#include "utils/selfuncs.h"

#define ESTIMATED_COMBINATIONS 100

static const Pairing pairings[] = {
    [START_AND_END] = EVERY_COMBINATION, [COMBINATIONS] = ONE_TO_ONE,
    [ONE_LIST] = EVERY_COMBINATION,      [STOPS] = NO_TARGETS,
    [START_AND_DISTANCE] = NO_TARGETS,   [EDGES_ALONE] = ALL_VERTICES};

InputTable table_of_query(NullableDatum query, const char *label)
{
    return (InputTable){.source = source_of_query(TextDatumGetCString(query.value), label)};
}

bool is_on(const Call *call, const char *name)
{
    return argument_place(call, name) >= 0 && DatumGetBool(argument(call, name).value);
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

static void add_vertices(GraphQuery *query, const Call *call, Overload overload, int place)
{
    PathParameters *asked = &query->parameters;
    if (overload == COMBINATIONS)
        asked->source_count = asked->target_count = add_combinations(query, call->arguments[place]);
    else if (overload != EDGES_ALONE)
        asked->source_count = graph_query_add_argument(
            query, EDGE_SOURCE, call, place, overload == STOPS ? "via_vids" : "start_vids");
    if (asked->pairing == EVERY_COMBINATION)
        asked->target_count = graph_query_add_argument(query, EDGE_TARGET, call,
                                                       place + (overload != ONE_LIST), "end_vids");
}

void pgrouting_query_start(GraphQuery *query, const Call *call, Question question,
                           Overload overload, int place)
{
    graph_query_start(query, table_of_query(call->arguments[0], "the edges query"),
                      is_on(call, "equicost") ? ASK_FOREST : question, pairings[overload],
                      (RowFormat){0});
    EdgeLayout *layout = &query->parameters.layout;
    layout->directed = DatumGetBool(argument(call, "directed").value);
    layout->negative = NEGATIVE_SKIP;
    find_pgrouting_columns(&query->edges, overload != EDGES_ALONE, layout);
    add_vertices(query, call, overload, place);
}

PgroutingSize pgrouting_size(const Call *call, Overload overload, int place, double vertices)
{
    double sources = overload == COMBINATIONS ? ESTIMATED_COMBINATIONS : estimate_ids(call, place);
    return (PgroutingSize){
        pairings[overload], vertices * (overload == START_AND_DISTANCE ? DEFAULT_INEQ_SEL : 1),
        sources, overload == START_AND_END ? estimate_ids(call, place + 1) : sources};
}
