/* Puts a shortest-path job together, for both our own functions and pgRouting's. */
#pragma once

#include "graph/paths/parameters.h"
#include "lib/stringinfo.h"
#include "pg/graph/layout.h"
#include "pg/rows/row_function.h"

#define FIELDS(...)                                                                                \
    {                                                                                              \
        sizeof((uint8_t[]){__VA_ARGS__}), {__VA_ARGS__}, false                                     \
    }

typedef struct GraphQuery {
    PathParameters parameters;
    InputTable edges;
    StringInfoData cells;
    StringInfoData null_places;
    StringInfoData strings;
} GraphQuery;

void graph_query_start(GraphQuery *query, InputTable edges, Question question, Pairing pairing,
                       RowFormat format);

/* Adds an id of the given type for the input column that it will be looked for in. */
void graph_query_add_id(GraphQuery *query, int column, const char *name, Oid type, Datum id);

/* Adds the id, or the array of ids, that is the call's argument. Returns how many. */
uint32_t graph_query_add_argument(GraphQuery *query, int column, const Call *call, int place,
                                  const char *name);

RowStream *graph_query_run(GraphQuery *query, const Call *call);
