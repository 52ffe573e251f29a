/* Finds the columns of an edge table. */
#pragma once

#include "graph/parameters.h"
#include "pg/columns.h"

/* The <role>_column arguments: NULL to look for the column, "" to do without it. */
typedef struct EdgeColumnNames {
    const char *source;
    const char *target;
    const char *cost;
    const char *reverse_cost;
    const char *id;
} EdgeColumnNames;

/* Fills in discovery->list, and the layout's column numbers. */
void find_edge_columns(Discovery *discovery, const EdgeColumnNames *names, bool needs_costs,
                       EdgeLayout *layout);

/* From the statistics of the source and target columns, where there are some. Never an error. */
double estimate_vertices(Relation relation, double edge_rows);
