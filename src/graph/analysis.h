/* What the jobs of the analyses share: those that answer a question about a whole graph. */
#pragma once

#include "graph/prepared.h"

/*
 * Reports the method and the graph, as report_graph does. The result is for rows on the device,
 * which the caller puts in its chunk. NULL on failure.
 */
static inline JobResult *analysis_begin(Assignment *assignment, const char *method, bool is_silent)
{
    monitor_enter(workspace_monitor(assignment->device), PHASE_COMPUTE);
    assignment_set_method(assignment, method);
    report_graph(assignment, assignment->prepared[GRAPH_EDGES], is_silent);
    return CREATE(assignment->host, JobResult, .is_on_device = true, .key_column = EDGE_SOURCE);
}

/* As workspace_allocate_chunk, but without null flags. On failure it has no values. */
static inline Chunk allocate_full_rows(Workspace *device, uint32_t rows, int columns)
{
    return (Chunk){ALLOCATE(device, Value, (size_t)rows * columns), .stride = rows, .rows = rows};
}
