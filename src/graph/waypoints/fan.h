/* The cheapest legal routes from one site to any number of others, by one search. */
#pragma once

#include "graph/routes/trace.h"

/* It starts as all zeros, but for its streets and its source. It may be on any thread. */
typedef struct Fan {
    const Streets *streets;
    Site source;
    Links departures;
    Links arrivals;
    size_t target_count;
    double reach; /* no target is further */
    Corridor corridor;
    Parent *parents;
} Fan;

/* An arc of a route. The first and the last may be taken only in part. */
typedef struct Piece {
    uint32_t arc;
    double penalty; /* of the turn onto it */
} Piece;

typedef struct Trail {
    double distance; /* infinite if there is no route */
    Scratch pieces;  /* of Piece, in host memory */
    size_t count;
} Trail;

/* These are called in this order. Each returns false if the job has stopped. */
bool fan_add_target(Fan *fan, const Site *target);
bool fan_search(Fan *fan, bool needs_pieces);
bool fan_trace(Fan *fan, const Site *target, Trail *trail);

void fan_release(const Fan *fan);
