#pragma once

#include "engine/workspace.h"
#include "graph/graph.h"

/* Makes pgRouting's rows, on the workspace's device, from each vertex's component. */
bool list_by_component(Workspace *workspace, const Graph *graph, const uint32_t *component,
                       Chunk *rows);
