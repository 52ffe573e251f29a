#pragma once

#include "engine/workspace.h"
#include "graph/graph.h"

/* As strong_components, but on one thread of the host, and it ignores costs. */
bool tarjan_components(Workspace *workspace, const Graph *graph, uint32_t *component);
