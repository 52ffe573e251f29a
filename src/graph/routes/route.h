/* The cheapest legal route through some stops, in their order. */
#pragma once

#include "graph/routes/streets.h"

/* An arc, or the part of one that lies before or after a stop. */
typedef struct Stretch {
    uint32_t leg; /* from 0 */
    uint32_t arc;
    double from_fraction; /* a passage's, or NaN for the arc's own end */
    double to_fraction;
    double cost;     /* with the penalty of the turn onto it */
    double distance; /* the total at its end */
} Stretch;

typedef struct Route {
    Scratch stretches; /* of Stretch, in host memory; a leg between equal vertices has none */
    size_t count;
    uint32_t legs_found; /* if that is not all, the next one has no route, and nothing is listed */
    uint64_t settled;
} Route;

/* It may run on any thread. False if the job has stopped. */
bool route_find(const Streets *streets, SiteList stops, Route *route);
