/* Looking ids up in a graph. The ids and the answers are in host memory. */
#pragma once

#include "graph/build.h"

/* Gives NO_VERTEX for an id that is in no edge. */
bool graph_find_vertices(Workspace *device, const Graph *graph, const int64_t *ids, size_t count,
                         uint32_t *vertices);

/* Lists the ids of all rows, also of those without an arc. The graph must have edge ids. */
bool graph_sort_edge_keys(Workspace *device, const BuiltGraph *built, EdgeKeys *sorted);

bool graph_find_unknown_edges(Workspace *device, EdgeKeys known, const int64_t *ids, size_t count,
                              UnknownEdges *unknown);
