/* Lays a lattice of longitudes and latitudes on the ground. */
#pragma once

#include "poisson/solve.h"
#include "poisson/table/lattice.h"

#define RADIANS_PER_DEGREE (M_PI / 180)

/* Whether a longitude (GRID_X) or a latitude (GRID_Y) can have this many degrees. */
bool globe_has(int axis, double degrees);

/* In metres, for the widest row. Gives each of `rows` its width as a share of that one's. */
Spacing globe_measure(const Axis axes[AXES], double *row_widths, uint32_t rows);

/* Whether a grid lies across the edge of the map. If so, gives the first longitude past the gap. */
bool globe_finds_seam(Coordinates longitudes, double *past_gap);
