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

/* The first is for a job that has ids, but parameters of its own. */
GraphQuery graph_query_of(InputTable edges);
void graph_query_start(GraphQuery *query, InputTable edges, Question question, Pairing pairing,
                       RowFormat format);

/* Adds an id of the given type for the input column that it will be looked for in. */
void graph_query_add_id(GraphQuery *query, int column, const char *name, Oid type, Datum id);

/* Adds the id, or the array of ids, that is the call's argument. Returns how many. */
uint32_t graph_query_add_argument(GraphQuery *query, int column, const Call *call, int place,
                                  const char *name);

/* The input GRAPH_IDS, as graph/given_ids.h reads it. No more can be added afterwards. */
Bytes graph_query_pack_ids(GraphQuery *query);

RowStream *graph_query_run(GraphQuery *query, const Call *call);
