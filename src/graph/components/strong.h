/* Strong components. The graph and the arrays are in the memory of the workspace's device. */
#pragma once

#include "engine/workspace.h"
#include "graph/graph.h"

/*
 * Gives each vertex the least vertex of its strong component. An arc of infinite cost counts as
 * absent. On success, it leaves nothing allocated.
 */
bool strong_components(Workspace *workspace, const Graph *graph, uint32_t *component);

/*
 * Finds the component with the most vertices, or the least of several such. `largest` and `size`
 * are on the host. Without vertices, they get NO_VERTEX and 0.
 */
bool largest_component(Workspace *workspace, const uint32_t *component, uint32_t vertex_count,
                       uint32_t *largest, uint32_t *size);
