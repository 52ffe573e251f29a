/* Finds the columns of an edge table. */
#pragma once

#include "graph/parameters.h"
#include "pg/arguments/columns.h"

/* The <role>_column arguments: NULL to look for the column, "" to do without it. */
typedef struct EdgeColumnNames {
    const char *source;
    const char *target;
    const char *cost;
    const char *reverse_cost;
    const char *id;
} EdgeColumnNames;

/* These two fill in discovery->list, and the layout's column numbers. */
void find_edge_columns(Discovery *discovery, const EdgeColumnNames *names, ColumnKind id_kind,
                       bool needs_costs, EdgeLayout *layout);

/* pgRouting's queries have fixed column names. With no layout, only the source and the target. */
void find_pgrouting_columns(Discovery *discovery, bool needs_id, EdgeLayout *layout);

/* From the statistics of the source and target columns, where there are some. Never an error. */
double estimate_vertices(const Source *edges, double edge_rows);
