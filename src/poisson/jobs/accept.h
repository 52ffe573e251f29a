/* Whether an order for grids is one that a backend could have given. */
#pragma once

#include "common/protocol.h"

bool accepts_grid_table(const JobOrder *order);
bool accepts_grid_arrays(const JobOrder *order);
bool accepts_heat_map(const JobOrder *order);
