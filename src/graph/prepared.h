/* The graph as a prepared input, which every algorithm on it shares. */
#pragma once

#include "graph/build.h"

/* It is a BuiltGraph. */
extern const PreparedType graph_type;

/* Also for anything that begins with a BuiltGraph. */
Relocation relocate_graph;

#define EDGES_AS_GRAPH [GRAPH_EDGES] = {"edges", DEVICE_ROWS, MAX_EDGE_ROWS, &graph_type}

/* The job's graph in host memory. A copy of one on a GPU stays resident. NULL on failure. */
const Graph *graph_on_host(Assignment *assignment);

#define GRAPH_GPU_PAYS_FROM_ROWS 8000

/* For an Algorithm's `least_bytes`: what a row's arcs take. */
uint32_t graph_bytes_per_row(const JobOrder *order);

/* For an Algorithm's `accepts`. */
bool accepts_edges(const JobOrder *order);

/* For pgRouting's functions, which take no NULL in their edges. Always returns false. */
bool refuse_nulls(const Assignment *assignment, const EdgeLayout *layout, uint32_t null_columns);

/* Reports the graph's size. Unless it is silent, a notice counts the rows that have no arc. */
void report_graph(Assignment *assignment, const BuiltGraph *built, bool is_silent);

/* Tells that so many of the excluded edges, such as this one, are the id of no row. */
void notice_unknown_edges(Assignment *assignment, IdSpelling example, uint32_t count);
