/* Measuring each grid's values from a datum of its own (see datum.c). */
#pragma once

#include "poisson/cell_pass.h"

/* Of the fixed values that the equations use. */
typedef enum DatumTerm { MOST_ABOVE_ZERO, MOST_BELOW_ZERO, MOST_RECIPROCAL, DATUM_TERMS } DatumTerm;

typedef struct Datums {
    Stencil stencil;
    double *value;
    const double *of_grid;
} Datums;

PORTABLE bool is_fixed_and_open(uint8_t cell)
{
    return (cell & ROLE_BITS) == ROLE_FIXED && (cell & ALL_OPEN);
}

PORTABLE SumTerms reach_of_value(const Datums *datums, size_t cell)
{
    bool counts = is_fixed_and_open(READ(datums->stencil.cells[cell]));
    double value = READ(datums->value[cell]);
    SumTerms terms = {{counts ? GREATER(value, 0) : 0, counts ? GREATER(-value, 0) : 0,
                       counts ? 1 / fabs(value) : 0}};
    return terms;
}
DECLARE_TERMS(reach_of_value, Datums, 0, DATUM_TERMS)

PORTABLE void subtract_datum(const Datums *datums, size_t cell)
{
    double datum = datums->of_grid[cell / datums->stencil.grid_cells];
    if (datum != 0 && is_fixed_and_open(datums->stencil.cells[cell]))
        datums->value[cell] -= datum;
}

PORTABLE void add_datum(const Datums *datums, size_t cell)
{
    double datum = datums->of_grid[cell / datums->stencil.grid_cells];
    uint8_t kind = datums->stencil.cells[cell];
    if (datum != 0 && (is_fixed_and_open(kind) || is_free_cell(kind)))
        datums->value[cell] += datum;
}

#define DATUM_PASSES(PASS)                                                                         \
    PASS(SUM, reach_of_value, Datums)                                                              \
    PASS(INDEX, subtract_datum, Datums)                                                            \
    PASS(INDEX, add_datum, Datums)
DATUM_PASSES(DECLARE_PASS)
