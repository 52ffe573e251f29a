/* Simple graphs, which have no loops and no parallel arcs. */
#pragma once

#include "engine/workspace.h"
#include "graph/graph.h"

typedef struct SimpleGraph {
    Graph graph;      /* only its counts, first_arc and heads, which ascend for each tail */
    int64_t *weights; /* for each arc, or NULL */
} SimpleGraph;

typedef enum ArcDirections {
    ARCS_AS_GIVEN,
    ARCS_BOTH_WAYS, /* each arc also counts as its opposite */
    ARCS_ASCENDING  /* each is turned to run from its lesser end */
} ArcDirections;

typedef struct Simplification {
    Graph graph;
    const int64_t *weights; /* optional; an arc of weight 0 is left out */
    const uint32_t *names;  /* each vertex's number in the result, or NULL for its own */
    uint32_t name_count;    /* the result's vertices */
    ArcDirections directions;
} Simplification;

/*
 * Renames the vertices, drops the loops, and merges parallel arcs into one with the sum of their
 * weights. Vertices that get the same name become one.
 */
bool simplify_graph(Workspace *workspace, const Simplification *asked, SimpleGraph *simple);

void simple_graph_release(Workspace *workspace, const SimpleGraph *simple);
