/* Results that are put together on the host from the rows of other queries to the same graph. */
#pragma once

#include "graph/paths/query.h"

/* A row of such a query: a vertex on a pair's path, or else only the pair's distance. */
typedef struct Waypoint {
    int64_t source;
    int64_t target;
    int64_t vertex;
    int64_t edge;
    double cost;
    double distance;
} Waypoint;

typedef struct Leg {
    int64_t source;
    int64_t target;
    Range waypoints; /* empty if there is no path, or if the ends are the same */
} Leg;

/* Its rows are the waypoints of each leg in turn. */
typedef struct Itinerary {
    JobResult result;
    const Query *query;
    Workspace *host;
    Scratch waypoints;
    size_t waypoint_count;
    Leg *legs;
    size_t leg_count;

    size_t next_leg;
    uint32_t next_step;
    uint64_t rows_given;
    double total;
} Itinerary;

static inline Waypoint *waypoint_at(const Itinerary *itinerary, size_t place)
{
    return (Waypoint *)itinerary->waypoints.memory + place;
}

/* All of these return NULL or false if the job has stopped. */
Itinerary *itinerary_open(const Query *query);
bool itinerary_add(Itinerary *itinerary, const Waypoint *waypoint);

/* Hands `take` the distances of the call's connected pairs, by source and then by target. */
typedef bool TakeWaypoint(void *context, const Waypoint *waypoint);
bool itinerary_measure(const Itinerary *itinerary, TakeWaypoint *take, void *context);

/* Gives some legs the waypoints of their shortest paths. The id of an edge to avoid is optional. */
bool itinerary_route(Itinerary *itinerary, Leg *legs, size_t count, const int64_t *closed_edge);

/* The answers to ASK_TOUR and ASK_NEAREST. */
JobResult *tour_find(const Query *query);
JobResult *nearest_pairs_find(const Query *query);
