/* Finds the columns of an edge table. */
#pragma once

#include "graph/parameters.h"
#include "pg/read/input_table.h"

/* In the order of the arguments that name them. */
enum { SOURCE_ROLE, TARGET_ROLE, COST_ROLE, REVERSE_COST_ROLE, ID_ROLE, EDGE_ROLES };

/* These two take the columns, and fill in the layout's column numbers. */
void find_edge_columns(InputTable *table, const NullableDatum *names, ColumnKind id_kind,
                       bool needs_costs, EdgeLayout *layout);

/* pgRouting's queries have fixed column names. With no layout, only the source and the target. */
void find_pgrouting_columns(InputTable *table, bool needs_id, EdgeLayout *layout);

/* From the statistics of the source and target columns, where there are some. Never an error. */
double estimate_vertices(const Source *edges, double edge_rows);
