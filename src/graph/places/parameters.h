/* How a backend asks for the geometry of an edge table, and for points to be placed on it. */
#pragma once

#include "graph/parameters.h"

/* The input GRAPH_LINES has these columns. */
enum { LINE_SOURCE, LINE_TARGET, LINE_ID, LINE_GEOMETRY, LINE_INPUT_COLUMNS };

/* In a job's value, a point is its x and y as two doubles. Both are NaN for a NULL. */
#define POINT_BYTES (2 * sizeof(double))
#define MAX_POINTS 10000000

typedef enum SnapTarget { SNAP_TO_MAIN, SNAP_TO_ANY } SnapTarget;
typedef enum Coordinates { COORDINATES_AUTO, COORDINATES_DEGREES, COORDINATES_PLANAR } Coordinates;

typedef struct SnapRules {
    SnapTarget snap;
    double max_gap; /* infinite for none */
} SnapRules;

/* The parameters of every job that takes the lines begin with these. */
typedef struct PlaceParameters {
    EdgeLayout layout;
    Coordinates coordinates; /* it is in the key of the lines */
    SnapRules rules;
} PlaceParameters;

/* The result of gpu_snap, whose value is nothing but points. */
enum { SNAP_POINT, SNAP_EDGE, SNAP_FRACTION, SNAP_X, SNAP_Y, SNAP_GAP, SNAP_COLUMNS };
