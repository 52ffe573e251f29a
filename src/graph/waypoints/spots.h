/* One call's points, as they lie on the streets. spots.c explains it. */
#pragma once

#include "graph/routes/streets.h"
#include "graph/waypoints/parameters.h"

#define NO_SPOT UINT32_MAX

/* A point whose edge is known. The pairs are for going forward and backward. */
typedef struct Spot {
    Waypoint given;
    uint32_t ends[2];
    uint32_t arcs[2]; /* NO_ARC for a closed direction */
    bool stops[2];    /* whether a route that goes that way may stop here */
} Spot;

/* Spots, by their ascending places in the list of all. */
typedef struct Lane {
    uint32_t *spots;
    uint32_t count;
} Lane;

typedef struct NamedSpot {
    int64_t id; /* the negative of its pid */
    uint32_t spot;
} NamedSpot;

typedef struct Spots {
    const Streets *streets;
    uint32_t count;
    Spot *items;      /* by edge, fraction and pid */
    NamedSpot *names; /* by id */
    Lane lanes[2];    /* those with a stop going forward, and backward */
    Lane turnings;    /* those inside their edges with both */
} Spots;

/* Checks the points, and leaves out those on unknown edges. False if the job has stopped. */
bool spots_place(Spots *spots, const Streets *streets, const Waypoint *points, uint32_t count,
                 Side driving_side);

/* NO_SPOT unless the id is a point's. */
uint32_t spot_of_id(const Spots *spots, int64_t id);

static inline bool is_on_junction(const Spot *spot)
{
    return spot->given.fraction == 0 || spot->given.fraction == 1;
}

/* For a spot of which that is true. */
static inline uint32_t junction_of(const Spot *spot)
{
    return spot->ends[spot->given.fraction == 1];
}

/* NO_SPOT stands for the end of the edge that is reached in that direction. */
static inline double fraction_towards(const Spots *spots, uint32_t spot, bool is_backward)
{
    return spot == NO_SPOT ? !is_backward : spots->items[spot].given.fraction;
}

/* The lane's next on the edge in that direction. From NO_SPOT, that is its first. */
uint32_t spot_after(const Spots *spots, const Lane *lane, int64_t edge, uint32_t from,
                    bool is_backward);

/* The nearest place to turn round in that direction: a spot, or NO_SPOT for the edge's end. */
uint32_t turning_from(const Spots *spots, uint32_t spot, bool is_backward);

/* Of a vertex or a point. It is nowhere for any other id. */
Site site_of_id(const Spots *spots, int64_t id, bool is_target);
