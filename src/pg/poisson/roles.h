/* Finds the columns of a table of cells, and what its coordinates mean. */
#pragma once

#include "pg/arguments/roles.h"
#include "poisson/parameters.h"

void take_cell_columns(InputTable *cells, const Call *call, TableParameters *asked);

/* Once the options are known: makes sure of the number of dimensions, and of their units. */
void settle_axes(const InputTable *cells, const Call *call, TableParameters *asked);
