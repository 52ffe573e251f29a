/* Weighted least squares in a few unknowns, by the normal equations. */
#pragma once

#include <float.h>

#define MOST_UNKNOWNS 4 /* a pose has so many */

/* Each row ends with its right-hand side. An unknown that no equation has comes out as 0. */
typedef double Equations[MOST_UNKNOWNS][MOST_UNKNOWNS + 1];

static inline void equations_add(Equations rows, const double terms[MOST_UNKNOWNS + 1],
                                 double weight)
{
    for (int row = 0; row < MOST_UNKNOWNS; row++)
        for (int column = 0; column <= MOST_UNKNOWNS; column++)
            rows[row][column] += weight * terms[row] * terms[column];
}

/* Gaussian elimination. The terms should be near 1, since a trace on each pivot steadies it. */
static inline void equations_eliminate(Equations rows)
{
    for (int pivot = 0; pivot < MOST_UNKNOWNS; pivot++) {
        rows[pivot][pivot] += FLT_EPSILON;
        for (int row = pivot + 1; row < MOST_UNKNOWNS; row++)
            for (int column = MOST_UNKNOWNS; column >= pivot; column--)
                rows[row][column] -= rows[row][pivot] / rows[pivot][pivot] * rows[pivot][column];
    }
}

/* One step of back substitution, given the later unknowns. */
static inline double equations_solve(Equations rows, int unknown, const double *values)
{
    double rest = rows[unknown][MOST_UNKNOWNS];
    for (int later = unknown + 1; later < MOST_UNKNOWNS; later++)
        rest -= rows[unknown][later] * values[later];
    return rest / rows[unknown][unknown];
}
