/* How a call's edge table becomes a graph. Calls that agree on this share one resident graph. */
#pragma once

#include "graph/parameters.h"
#include "pg/arguments/options.h"
#include "pg/arguments/roles.h"
#include "pg/job/job.h"

enum {
    SOURCE_ROLE,
    TARGET_ROLE,
    COST_ROLE,
    REVERSE_COST_ROLE,
    ID_ROLE,
    ONEWAY_ROLE,
    WEIGHT_ROLE,
    EDGE_ROLES
};

extern const Role end_roles[2];

/* Every function on an edge table lists these two among its options. */
extern const Option negative_option, oneway_option;

/* What a call's result depends on. A column that cannot change the result may be ambiguous. */
typedef struct EdgeNeeds {
    ColumnKind id_kind;
    bool adds_costs;
    bool shows_ids;
    bool closes_edges;
    bool has_places;       /* every edge needs an id, and the function has no form for text ids */
    bool takes_weights;    /* the function has a weight_column; see `is_weighted` in EdgeLayout */
    bool counts_rows_once; /* whichever ways they run */
    CostUse cost_use;
} EdgeNeeds;

/* Takes the columns, by the call's <role>_column arguments and those options. */
EdgeLayout layout_of_edges(const Call *call, InputTable *edges, EdgeNeeds needs, bool directed,
                           const Option *negative, const Option *oneway);

/* pgRouting's queries have fixed column names. */
AttrNumber by_role_name(const InputTable *table, const Role *role, bool required);

/* With no layout, only the source and the target. */
void find_pgrouting_columns(InputTable *table, bool needs_id, EdgeLayout *layout);

/* Once the columns have been taken. */
static inline bool has_text_ids(const InputTable *edges)
{
    return edges->columns.items[EDGE_SOURCE].kind == COLUMN_TEXT;
}

static inline RequestInput edges_as_input(InputTable *edges, const EdgeLayout *layout)
{
    edges->is_in_any_order = true;
    return (RequestInput){edges, .shaping = {layout, offsetof(EdgeLayout, oneway_name)}};
}
