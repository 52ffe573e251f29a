/* The distinct values among a grid's coordinates, in ascending order with any NaN last. */
#pragma once

#include "engine/workspace.h"

#define FEW_COORDINATES 32768

/* Both write to `distinct`, which has room for `count`, and return how many there are. */

/* On this thread, for up to FEW_COORDINATES. */
size_t sort_few_coordinates(const double *values, size_t count, double *distinct);

/* On all threads. Returns 0 if the job has stopped. */
size_t sort_many_coordinates(Workspace *host, const double *values, size_t count, double *distinct);
