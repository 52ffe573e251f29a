/* Evaluates an expression for many rows of a page at once. */
#pragma once

#include "access/htup_details.h"
#include "nodes/primnodes.h"

/* Where a table's attributes lie in a row that has no nulls, up to the first of varying length. */
typedef struct FixedLayout {
    TupleDesc row_type;
    int *offsets; /* by attribute number */
    AttrNumber last_fixed;
    AttrNumber last_used; /* by what has been compiled, so a row must have no null up to there */
    int steps;            /* that have been compiled */
} FixedLayout;

/* Some of the rows, by their index in the list of those rows' data. */
typedef struct Selection {
    int count;
    uint16 rows[MaxHeapTuplesPerPage];
} Selection;

typedef struct VectorStep VectorStep;

FixedLayout fixed_layout_of(TupleDesc row_type);

/* NULL if the expression has anything that only the executor can do. */
VectorStep *vector_compile(const Expr *expression, FixedLayout *layout);

/* Returns the values, by row, or NULL if one is null. Those by reference are in the current memory.
 */
const Datum *vector_evaluate(VectorStep *step, const char *const *data, const Selection *selection);

/* Keeps the rows for which it is true. False if it is null for one. */
bool vector_filter(VectorStep *step, const char *const *data, Selection *selection);
