/* What routes, matrices and catchments between points share, as the engine sees them. */
#pragma once

#include "graph/places/snap.h"
#include "graph/prepared.h"
#include "graph/routes/catchment.h"

typedef struct PlacedList {
    const Point *points;
    SiteList sites;
    const Place *places;
} PlacedList;

typedef struct Routing {
    Assignment *assignment;
    const RouteParameters *asked;
    const Lines *lines;
    Streets streets;
    PlacedList sources; /* or stops */
    PlacedList targets;
} Routing;

bool accepts_routing(const JobOrder *order);

/* Opens the streets, and snaps the points. False if the job has stopped. */
bool routing_start(Routing *routing, Assignment *assignment);

/* A place at a line's very end is on the junction. */
Site site_of_place(const Routing *routing, const Place *place);

/* For a job that from here on works only on the host. Under `auto` it then says so. */
static inline void routing_leave_gpu(const Routing *routing)
{
    if (routing->assignment->may_leave_gpu)
        routing->assignment->device = routing->assignment->on_cpu;
}

/* Writes the edge and two fractions of its geometry, from this column on. */
void put_reach(const Routing *routing, const Chunk *rows, int column, uint64_t row, Reach reach);

#define ROUTING(run_function)                                                                      \
    {                                                                                              \
        .inputs = {EDGES_AS_GRAPH, [GRAPH_IDS] = {"points", ONE_VALUE}, LINES_AS_INDEX,            \
                   RESTRICTIONS_AS_PREFIXES},                                                      \
        .accepts = accepts_routing, .run = (run_function),                                         \
        .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS, .least_bytes = graph_bytes_per_row              \
    }
