/*
 * The searches for shapes, lines and circles. Each gives one row for each object, best first, with
 * the same bits on every device. The caller releases their memory, including the result's. Any
 * number may run at once, if each has its own workspaces.
 */
#pragma once

#include "engine/workspace.h"
#include "hough/parameters.h"
#include "image/image.h"

/* A search keeps its bulk on a device, and finishes on the host. The device may be the CPU. */
typedef struct Workspaces {
    Workspace *host;
    Workspace *device;
} Workspaces;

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
typedef struct Detections {
    void *items;
    uint32_t count;
    uint64_t edges; /* this and the next two are counts for the job's report */
    uint64_t votes;
    uint64_t candidates;
    Error notice; /* has a message if a limit left something out */
} Detections;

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

/*
 * A prepared template. It does not refer to the images, and searches only read it. The mask may be
 * NULL. Pixels that are under half of white in it do not count.
 */
typedef struct Shape Shape;
Shape *shape_prepare(Workspaces spaces, const Image *picture, const Image *mask);

bool find_shapes(Workspaces spaces, const Shape *shape, const Image *scene, const ShapeQuery *query,
                 Detections *matches);
bool find_lines(Workspaces spaces, const Image *scene, const LineQuery *query, Detections *lines);
bool find_circles(Workspaces spaces, const Image *scene, const CircleQuery *query,
                  Detections *circles);

bool find_point_shapes(Workspaces spaces, Points shape, Points scene, const ShapeQuery *query,
                       Detections *matches);
bool find_point_lines(Workspaces spaces, Points scene, const LineQuery *query, Detections *lines);
bool find_point_circles(Workspaces spaces, Points scene, const CircleQuery *query,
                        Detections *circles);
