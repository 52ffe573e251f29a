/* What the planner is told about a graph's results. */
#pragma once

#include "graph/paths/parameters.h"
#include "pg/rows/row_function.h"

/* From the statistics of the source and target columns, where there are some. Never an error. */
double estimate_vertices(Oid edges, double edge_rows);

/* The same, as a RowFunction's `estimate_rows`. */
double a_row_for_each_vertex(const Call *call, Oid edges, double edge_rows);

/* An argument's number of ids, where the planner can tell. */
double estimate_ids(const Call *call, int place);

/* An argument that is a number of paths, likewise. */
double estimate_count(const Call *call, int place);

double estimate_graph_rows(Question question, Pairing pairing, double vertices, double sources,
                           double targets);
