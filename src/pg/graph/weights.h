/* Tells weights from costs, for the functions that analyse a graph. */
#pragma once

#include "graph/parameters.h"
#include "pg/graph/costs.h"

extern const Role weight_role;

/* False for InvalidAttrNumber. */
bool is_named_weight(const InputTable *table, AttrNumber attribute);

/* By the arguments weight_column and cost_column. */
AttrNumber find_weight(const InputTable *table, NullableDatum name, NullableDatum cost_name);

/* As find_reverse_columns, but it leaves nothing in doubt. */
ReverseColumns find_reverse_of_weight(const InputTable *table, AttrNumber weight);

/* The column with a usual name of a cost. A function that takes weights never takes `weight`. */
AttrNumber find_cost_of_analysis(const InputTable *table, CostUse use, bool takes_weights);

/* Describes, for a hint, a view that turns round the order of the layout's costs. */
const char *view_for_costliest_forest(const InputTable *table, const EdgeLayout *layout);

void notice_weight_as_length(const InputTable *table, const EdgeLayout *layout, AttrNumber cost);
