/* Finds the columns of an edge table. */
#pragma once

#include "graph/parameters.h"
#include "pg/arguments/roles.h"

enum { SOURCE_ROLE, TARGET_ROLE, COST_ROLE, REVERSE_COST_ROLE, ID_ROLE, ONEWAY_ROLE, EDGE_ROLES };

extern const Role end_roles[2];

/* What a call depends on. There is no question about a column that cannot change its rows. */
typedef struct EdgeNeeds {
    ColumnKind id_kind;
    bool adds_costs;
    bool shows_ids;
    bool closes_edges;
} EdgeNeeds;

/* These two take the columns, and fill in the layout's column numbers. */
void find_edge_columns(InputTable *table, const NullableDatum names[EDGE_ROLES], EdgeNeeds needs,
                       EdgeLayout *layout);

/* pgRouting's queries have fixed column names. With no layout, only the source and the target. */
void find_pgrouting_columns(InputTable *table, bool needs_id, EdgeLayout *layout);
