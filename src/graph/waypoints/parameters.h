/* What a backend asks of the algorithm behind pgRouting's functions for points and restrictions. */
#pragma once

#include "graph/routes/parameters.h"

#define MAX_WAYPOINTS 10000000

/* Of an edge, as it is seen from its source. */
typedef enum Side { SIDE_BOTH, SIDE_RIGHT, SIDE_LEFT } Side;

/* A row of the points query. */
typedef struct Waypoint {
    int64_t pid;
    int64_t edge;
    double fraction;
    int64_t side;
} Waypoint;

/* The job's value is the ids of the sources, those of the targets, and then the points. */
typedef struct WaypointParameters {
    EdgeLayout layout;
    TravelRules travel;
    Question question; /* up to ASK_DISTANCES */
    Pairing pairing;
    Side driving_side;
    uint32_t source_count;
    uint32_t target_count;
    uint32_t point_count;
    bool details; /* points that are passed have rows */
} WaypointParameters;

enum { PAIR_START, PAIR_END, PAIR_DISTANCE, PAIR_COLUMNS };

/* Paths and trees have the same columns, but for two. */
enum {
    STEP_SEQ,
    STEP_NUMBER, /* in its path; or the depth */
    STEP_START,
    STEP_OTHER, /* the path's end; or the predecessor */
    STEP_NODE,
    STEP_EDGE,
    STEP_COST,
    STEP_DISTANCE,
    STEP_COLUMNS
};

static inline int waypoint_columns(Question question)
{
    return question == ASK_DISTANCES ? PAIR_COLUMNS : STEP_COLUMNS;
}
