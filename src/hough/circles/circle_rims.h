/* From fitted rims to one row a circle, on the host. */
#pragma once

#include "hough/circles/circle_steps.h"

typedef struct Rims {
    Rim *items;
    uint32_t count;
} Rims;

/* Both sort the rims first, so the order that they come in does not matter. */
bool drop_repeated_rims(Workspace *host, Rims *rims);
bool merge_rings(Workspace *host, Rims *rims);

/* Sorts circles, best first, and keeps those that the query asks for. */
void rank_circles(Detections *circles, const CircleQuery *query);
