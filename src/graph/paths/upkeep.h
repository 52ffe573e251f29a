/* Finds the hierarchy that a call may use, for any algorithm on a graph. */
#pragma once

#include "graph/paths/corridor.h"
#include "graph/paths/parameters.h"

/*
 * Sets the terrain if a hierarchy fits the arcs of the job's indexed graph. The price, for
 * assignment_owe_index, is infinite if no better one is to be had. False if the job has stopped.
 */
bool terrain_find(Assignment *assignment, SearchMethod method, Terrain *terrain, double *price_ms);

/* Estimates for a call that does the work itself, on this server's threads or on the device. */
double hierarchy_build_ms(const Graph *graph);
double customization_ns(const Workspace *device, const Hierarchy *hierarchy);
