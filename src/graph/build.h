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

/* Decides whether the rows have twins, and updates the layout. Their ends must be numbered. */
bool detect_twins(const Input *input, Build *build);

/* Derives from a BuiltGraph the Graph with every arc reversed, which shares the vertex ids. */
void *graph_transpose(Assignment *assignment, const void *built);

/* Allocates the arrays of arcs that `model` has, for a graph whose counts are already set. */
bool graph_allocate_like(Workspace *workspace, const Graph *model, Graph *graph);

END_C_LINKAGE
