/* Coarse levels that are cut along the walls. */
#pragma once

#include "poisson/plate/coarsen_steps.h"

/* Then a node's parents and a matrix's entries can be counted in 32 bits. */
#define MOST_SHEET_CELLS ((size_t)1 << 26)

/*
 * Makes the levels after `levels[0]`, whose stiffness and cells are given on the host. They halve
 * as `levels` says at first. The last has no nodes. Returns the number of levels, or 0 on failure.
 */
int sheets_open(Workspace *device, Workspace *host, const Material *finest, const uint8_t *cells,
                PlateLevel *levels, int count, int most);
void sheets_close(Workspace *device, const PlateLevel *level);
