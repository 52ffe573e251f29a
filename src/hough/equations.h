/* Weighted least squares in a few unknowns, by the normal equations, on either device. */
#pragma once

#include <float.h>

#include "common/portable.h"

/* The unknowns of a change of pose. Other fits use as many of the first as they need. */
enum { MOVE_X, MOVE_Y, MOVE_ANGLE, MOVE_SCALE, UNKNOWNS };

/* The hold on what a pose's edges leave free, as a share of their pull. It is above their noise. */
#define DAMPING 2e-3

/* Each row ends with its right-hand side. An unknown that no equation has comes out as 0. */
typedef double Equations[UNKNOWNS][UNKNOWNS + 1];

PORTABLE void equations_add(Equations rows, const double terms[UNKNOWNS + 1], double weight)
{
    for (int row = 0; row < UNKNOWNS; row++)
        for (int column = 0; column <= UNKNOWNS; column++)
            rows[row][column] += weight * terms[row] * terms[column];
}

/* Gaussian elimination. The damping on each pivot leaves alone what the equations do not fix. */
PORTABLE void equations_eliminate(Equations rows, double damping)
{
    for (int pivot = 0; pivot < UNKNOWNS; pivot++) {
        rows[pivot][pivot] += damping;
        for (int row = pivot + 1; row < UNKNOWNS; row++) {
            double factor = rows[row][pivot] / rows[pivot][pivot];
            for (int column = pivot; column <= UNKNOWNS; column++)
                rows[row][column] -= factor * rows[pivot][column];
        }
    }
}

/* One step of back substitution, given the later unknowns, which the caller may have bounded. */
PORTABLE double equations_solve(Equations rows, int unknown, const double *values)
{
    double rest = rows[unknown][UNKNOWNS];
    for (int later = unknown + 1; later < UNKNOWNS; later++)
        rest -= rows[unknown][later] * values[later];
    return rest / rows[unknown][unknown];
}
