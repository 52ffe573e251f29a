#pragma once

#include "engine/workspace.h"
#include "graph/graph.h"

/* Makes the rows of gpu_components, on the device, from the least vertex of each vertex's set. */
bool list_by_vertex(Workspace *workspace, const Graph *graph, const uint32_t *component,
                    Chunk *rows);
