/* Reads the arguments that pgRouting's functions have in common. */
#pragma once

#include "pg/graph/query.h"

/* What follows the queries. As in pgRouting, these arguments have no names. */
typedef enum Overload {
    START_AND_END,
    COMBINATIONS,
    ONE_LIST,
    STOPS,
    START_AND_DISTANCE,
    EDGES_ALONE
} Overload;

static inline int count_arguments(Overload overload)
{
    return overload == EDGES_ALONE                                       ? 0
           : overload == START_AND_END || overload == START_AND_DISTANCE ? 2
                                                                         : 1;
}

InputTable table_of_query(NullableDatum query, const char *label);

/* False too if the function has no such argument. */
bool is_on(const Call *call, const char *name);

/* Takes the edges, `directed`, `equicost`, and the ids that begin at `place`. It sets no format. */
void pgrouting_query_start(GraphQuery *query, const Call *call, Question question,
                           Overload overload, int place);

/* What the planner can tell of those, for estimate_graph_rows. */
typedef struct PgroutingSize {
    Pairing pairing;
    double vertices; /* in reach of a source */
    double sources;
    double targets;
} PgroutingSize;

PgroutingSize pgrouting_size(const Call *call, Overload overload, int place, double vertices);

/* By the file's own `start`, `estimate` and Signature. One that needs another symbol has a suffix.
 */
#define DEFINE_OVERLOAD(name, suffix, ...)                                                         \
    DEFINE_ROW_FUNCTION_AS(name##suffix, #name, start, estimate,                                   \
                           .variant = &(const Signature){__VA_ARGS__})
