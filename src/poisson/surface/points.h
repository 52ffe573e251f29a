/* The points of a surface, and the cells that cover them. */
#pragma once

#include "engine/input.h"
#include "poisson/marks.h"
#include "poisson/table/lattice.h"

typedef struct SurfacePoint {
    double at[AXES];
    double value;
} SurfacePoint;

typedef struct Fraction {
    double numerator;
    double denominator;
} Fraction;

typedef struct Scatter {
    const SurfaceParameters *asked;
    SurfacePoint *points; /* on the host; once they are covered, in cells from the first centre */
    size_t count;
    Extremes values;
    double first[AXES]; /* the first centre, as a multiple of the cell */
    uint32_t lines[AXES];
    Fraction cell;
} Scatter;

/* Takes the rows that have a value, checks them, and finds the cells. There may be no points. */
bool scatter_read(Scatter *scatter, Workspace *host, const Input *input);

/* A tenth times 3 is not the double that is nearest to 0.3, but 3 over 10 is. */
static inline double scatter_centre(const Scatter *scatter, int axis, uint32_t line)
{
    return (scatter->first[axis] + line) * scatter->cell.numerator / scatter->cell.denominator;
}
