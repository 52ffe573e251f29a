#pragma once

#include "engine/algorithm/algorithm.h"
#include "graph/ops.h"

BEGIN_C_LINKAGE

/* A graph, and what is kept with it from one call to the next. */
typedef struct BuiltGraph {
    Graph graph;
    int64_t *idle_ids; /* of the rows that have no arc */
    uint32_t idle_id_count;
    uint64_t rows;
    uint32_t rows_without_arcs;
    uint32_t null_columns;
} BuiltGraph;

/* Uses up the input. */
bool graph_build(const Assignment *assignment, Input *input, const EdgeLayout *layout,
                 BuiltGraph *built);

/* The same graph with every arc reversed. The result shares the vertex ids. */
bool graph_transpose(Workspace *workspace, const Graph *graph, Graph *transposed);

/* Allocates the arrays of arcs that `model` has, for a graph whose counts are already set. */
bool graph_allocate_like(Workspace *workspace, const Graph *model, Graph *graph);

END_C_LINKAGE
