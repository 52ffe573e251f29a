/* The options of gpu_poisson and gpu_poisson_array. */
#pragma once

#include "poisson/parameters.h"

/* `absent` is NULL for an array, which has no such option. */
GridOptions grid_options_parse(NullableDatum argument, bool has_source, bool has_conductivity,
                               uint32_t *absent);

/* For a grid of two dimensions, where one spacing alone would be in another unit than the other. */
void require_both_spacings(const GridOptions *options, bool is_in_degrees);
