/* What the grids' Algorithms share. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "poisson/solve.h"

/* Whether an order is one that a backend could have given. */
bool accepts_grid_table(const JobOrder *order);
bool accepts_surface(const JobOrder *order);
bool accepts_grid_arrays(const JobOrder *order);
bool accepts_heat_map(const JobOrder *order);

/* Whether the input has the words that the parameters promise. It comes before spread_array. */
bool check_stored_arrays(const Input *input, const ArrayParameters *asked);

/*
 * Makes a dense array of a stored one, on the device that holds it. Returns NULL on failure.
 * `roles` is optional, and tells the known cells from the others.
 */
double *spread_array(const Input *input, const ArrayParameters *asked, GridArray array,
                     double for_null, uint8_t *roles);

/* Makes one grid on the device of a job's stored arrays, and releases those. */
bool spread_grid(Assignment *assignment, Grids *grids);
