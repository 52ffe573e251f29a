/* Chooses the cells that gpu_fill_voids fills. */
#pragma once

#include "poisson/solve.h"

/*
 * Makes a wall of each free cell that data does not enclose, unless it is within `max_distance`
 * cells of data. There must be one grid, and it must have no walls yet.
 */
bool wall_off_outside(Workspace *device, const Grids *grids, double max_distance);
