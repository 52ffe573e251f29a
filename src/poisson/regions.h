/* The connected regions of a batch's free cells. */
#pragma once

#include "poisson/region_steps.h"

/* It reads only the cells' roles, which must not change while the regions are in use. */
bool regions_open(Workspace *device, const Grids *grids, bool joins_corners, Regions *regions);
void regions_close(Workspace *device, const Regions *regions);
