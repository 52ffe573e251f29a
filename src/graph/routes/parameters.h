/* What a backend asks of the algorithms that route between points in the middle of edges. */
#pragma once

#include "graph/paths/parameters.h"
#include "graph/places/parameters.h"

/* The input GRAPH_RESTRICTIONS has a list of edge ids, or two ids, and then perhaps a cost. */
#define MAX_RESTRICTIONS 100000000
#define MAX_RESTRICTION_EDGES 100

typedef struct TravelRules {
    double u_turn_cost; /* infinite to ban them */
    double max_distance;
    SearchMethod method;
    uint32_t excluded_count;
    bool skips_stray_restrictions; /* those whose edges are unknown, or do not meet */
} TravelRules;

/* The job's value is the sources or stops, the targets, and then the excluded edges' ids. */
typedef struct RouteParameters {
    PlaceParameters places;
    TravelRules travel;
    uint32_t source_count;
    uint32_t target_count;
} RouteParameters;

enum {
    ROUTE_SEQ,
    ROUTE_LEG,
    ROUTE_EDGE,
    ROUTE_FROM,
    ROUTE_TO,
    ROUTE_COST,
    ROUTE_DISTANCE,
    ROUTE_COLUMNS
};
enum {
    CATCHMENT_SOURCE,
    CATCHMENT_EDGE,
    CATCHMENT_FROM,
    CATCHMENT_TO,
    CATCHMENT_DISTANCE,
    CATCHMENT_COLUMNS
};
enum { MATRIX_SOURCE, MATRIX_TARGET, MATRIX_DISTANCE, MATRIX_COLUMNS };
