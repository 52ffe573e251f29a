/* From fitted rims to one row a circle, on the host. */
#pragma once

#include "hough/circles/rim_steps.h"

/* In pixels. Two edges that are farther apart bound an object, such as a washer, not a stroke. */
#define WIDEST_RING 8.0F

typedef LIST(Rim) Rims;
typedef LIST(Hoop) Hoops;

/*
 * The order of the rims does not matter. The query has both radii. `more` gets the circles
 * that the vote may have missed beside the rims from the `fresh` one on.
 */
bool choose_circles(Workspace *host, const Image *scene, Rims rims, uint32_t fresh,
                    const CircleQuery *query, Detections *circles, Hoops *more);
