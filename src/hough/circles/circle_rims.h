/* From fitted rims to one row a circle, on the host. */
#pragma once

#include "hough/circles/rim_steps.h"

/* In pixels. Two edges that are farther apart bound an object, such as a washer, not a stroke. */
#define WIDEST_RING 8.0F

typedef struct Rims {
    Rim *items;
    uint32_t count;
} Rims;

/* Circles that the vote may have missed, on the host. */
typedef struct Proposals {
    Scratch hoops;
    uint32_t count;
} Proposals;

/* The order of the rims does not matter. The query has both radii. `more` may be NULL. */
bool choose_circles(Workspace *host, const Image *scene, Rims rims, const CircleQuery *query,
                    Detections *circles, Proposals *more);

/* Sorts circles, best first, and keeps those that the query asks for. */
void rank_circles(Detections *circles, const CircleQuery *query);
