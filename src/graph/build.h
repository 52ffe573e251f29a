#pragma once

#include "engine/algorithm.h"
#include "graph/ops.h"

BEGIN_C_LINKAGE

/* What stays resident. */
typedef struct BuiltGraph {
    Graph graph;
    Graph turned;       /* empty until a search first needs it */
    EdgeKeys edge_keys; /* empty until a call first excludes an edge */
    int64_t *idle_ids;  /* of the rows that have no arc */
    uint32_t idle_id_count;
    uint64_t rows;
    uint32_t rows_without_arcs;
    uint32_t null_columns;
} BuiltGraph;

/* Uses up the input. `oneway_name` is for hints, and may fill ONEWAY_NAME_BYTES without a NUL. */
bool graph_build(const Assignment *assignment, Input *input, const EdgeLayout *layout,
                 const char *oneway_name, BuiltGraph *built);

/* Every arc turned round. The result shares the vertex ids. */
bool graph_turn(Workspace *workspace, const Graph *graph, Graph *turned);

/* Gives a graph whose counts are set the arrays of arcs that the model has. */
bool graph_allocate_like(Workspace *workspace, const Graph *model, Graph *graph);

END_C_LINKAGE
