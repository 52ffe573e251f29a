/*
 * The searches. Each gives one row an object, best first, with the same bits on every device. Their
 * memory, the result's included, is the caller's to release. Any number may run at once, each on a
 * site of its own.
 */
#pragma once

#include "engine/workspace.h"
#include "hough/parameters.h"
#include "image/image.h"

BEGIN_C_LINKAGE

/* Where a search works. For the CPU, both are on it. */
typedef struct Site {
    Workspace *host;
    Workspace *device;
} Site;

/* scene = (x, y) + scale R(angle) (template - its centre), with the angle from 0 to under 360. */
typedef struct Match {
    double x;
    double y;
    double angle;
    double scale;
    double score;
} Match;

/* x cos(theta) + y sin(theta) = rho, with theta from 0 to under 180. */
typedef struct Line {
    double rho;
    double theta;
    double x1;
    double y1;
    double x2;
    double y2;
    double score;
} Line;

typedef struct Circle {
    double x;
    double y;
    double radius;
    double score;
} Circle;

/* Matches, lines or circles on the host. */
typedef struct Findings {
    void *items;
    uint32_t count;
    uint64_t edges; /* these three are for the job's report */
    uint64_t votes;
    uint64_t candidates;
    Error notice; /* with a message, if a limit left something out */
} Findings;

/* A row of a point table. Its angle is the direction of its normal, or NaN. */
typedef struct Point {
    double x;
    double y;
    double angle;
} Point;

/* On the host, finite, and sorted by x, y and angle, so that the table's order cannot matter. */
typedef struct Points {
    const Point *items;
    uint32_t count;
} Points;

/* A prepared template. It does not refer to the image, and searches only read it. */
typedef struct Shape Shape;
Shape *shape_prepare(Site site, const Image *picture);

bool find_shapes(Site site, const Shape *shape, const Image *scene, const ShapeQuery *query,
                 Findings *matches);
bool find_lines(Site site, const Image *scene, const LineQuery *query, Findings *lines);
bool find_circles(Site site, const Image *scene, const CircleQuery *query, Findings *circles);

bool find_point_shapes(Site site, Points shape, Points scene, const ShapeQuery *query,
                       Findings *matches);
bool find_point_lines(Site site, Points scene, const LineQuery *query, Findings *lines);
bool find_point_circles(Site site, Points scene, const CircleQuery *query, Findings *circles);

END_C_LINKAGE
