/* Makes dense arrays of a job's stored ones, on the device that holds them. */
#pragma once

#include "engine/input.h"
#include "poisson/parameters.h"

/* Whether the input has the words that the parameters promise. It comes before spread_array. */
bool check_stored_arrays(const Input *input, const ArrayParameters *asked);

/* Returns NULL on failure. `roles` is optional, and tells the known cells from the others. */
double *spread_array(const Input *input, const ArrayParameters *asked, GridArray array,
                     double for_null, uint8_t *roles);
