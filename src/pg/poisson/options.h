/* The options of the functions on grids. */
#pragma once

#include "poisson/parameters.h"

/* `fills_voids` gives gpu_fill_voids its defaults. `absent` is NULL for an array, which has none.
 */
GridOptions grid_options_parse(NullableDatum argument, bool fills_voids, bool has_source,
                               uint32_t *absent);

/* Sets those of the parameters that are options. */
SurfaceParameters surface_options_parse(NullableDatum argument);

/* For a grid of two dimensions, where one spacing alone would be in another unit than the other. */
void require_both_spacings(const GridOptions *options, bool is_in_degrees);
