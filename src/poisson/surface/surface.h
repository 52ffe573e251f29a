/* Lays a smooth surface through scattered points. */
#pragma once

#include "poisson/surface/points.h"

/* A single line of cells is solved as two. */
static inline uint32_t surface_lines(const Scatter *scatter, int axis)
{
    return GREATER(scatter->lines[axis], 2);
}

/* Returns the values of surface_lines() on each axis, row by row, on the device. NULL on failure.
 */
double *surface_solve(Workspace *device, Workspace *host, const Scatter *scatter, Outcome *outcome);
