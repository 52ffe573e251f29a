/* What a backend asks of the shortest-path algorithm, and the columns that it gets back. */
#pragma once

#include "common/portable.h"

#define NO_COLUMN (-1)

/* The input starts with these columns. The optional ones follow, where the layout says. */
enum { EDGE_SOURCE, EDGE_TARGET, EDGE_COLUMNS_AT_MOST = 5 };

typedef enum NegativeCosts { NEGATIVE_ERROR, NEGATIVE_SKIP, NEGATIVE_ALLOW } NegativeCosts;
typedef enum SearchMethod { METHOD_AUTO, METHOD_MASK } SearchMethod;

/* How rows become arcs. */
typedef struct EdgeLayout {
    int cost_column;
    int reverse_cost_column;
    int id_column;
    NegativeCosts negative;
    bool directed;
} EdgeLayout;

typedef struct PathParameters {
    EdgeLayout layout;
    int64_t source;
    double max_distance;
    bool count_hops; /* every arc costs 1, and distances come back as integers */
    SearchMethod method;
} PathParameters;

enum { TREE_VERTEX, TREE_DISTANCE, TREE_PREDECESSOR, TREE_EDGE, TREE_COLUMNS };
