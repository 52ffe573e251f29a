/* Finds the columns that say what an edge costs, and which ways it may be traveled. */
#pragma once

#include "pg/arguments/roles.h"

extern const Role cost_role, reverse_cost_role, oneway_role;

/* Whether a column is an interval, or a number with a name such as "seconds" or "turn_time". */
bool may_be_cost(const InputTable *table, AttrNumber attribute);

/* As take_role. A cost is a number, or an interval, which counts in seconds. */
int take_cost(InputTable *table, const Role *role, AttrNumber attribute);

/* For a table whose cost has no usual name. Finds none only if no column could be meant. */
AttrNumber find_unnamed_cost(const InputTable *table);

/* What gives an edge its other direction: a cost for it, or else the signs of two other costs. */
typedef struct ReverseColumns {
    AttrNumber cost;
    AttrNumber signs[2]; /* forward and backward */
    AttrNumber doubtful; /* a column that may give it or not; the others are then unset */
} ReverseColumns;

/* `cost` is InvalidAttrNumber if edges cost 1. */
ReverseColumns find_reverse_columns(const InputTable *table, AttrNumber cost);

/* The same, from the pairs of other costs alone. */
ReverseColumns find_signs(const InputTable *table, AttrNumber cost);

/* A free column that the reverse cost goes with by its name. */
AttrNumber find_forward_of(const InputTable *table, AttrNumber reverse_cost);

/* These ask about a doubtful column. The second is for a function that adds no costs. */
void refuse_to_guess_reverse(const InputTable *table, AttrNumber cost, AttrNumber reverse);
void refuse_to_guess_directions(const InputTable *table, AttrNumber reverse, const char *advice);

/* Whether a column's name says that it is the reverse of some cost. */
bool has_reverse_column(const InputTable *table);

/* These refuse a pair that would add an interval to a number, or metres to degrees. */
void check_cost_types(const InputTable *table, AttrNumber cost, AttrNumber reverse_cost);
void check_cost_units(const InputTable *table, AttrNumber cost, AttrNumber reverse_cost);
