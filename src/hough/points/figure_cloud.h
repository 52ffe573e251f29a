/* A point table in a frame of its own, with a tree that finds the points near a figure. */
#pragma once

#include "hough/finders.h"
#include "hough/points/figure_steps.h"

/* A disc. */
typedef struct Focus {
    Vec2d centre;
    double radius;
} Focus;

/* Most spots lie within about a unit of the frame's origin. No two are at one place. */
typedef struct SpotCloud {
    Vec2d origin;
    double unit;
    double resolution; /* of the table's numbers, in the frame */
    Spot *spots;       /* in Morton's order */
    uint32_t count;
    uint32_t leaves;
    Focus *bounds; /* a heap, whose leaves are runs of the spots */
} SpotCloud;

typedef struct NearSpot {
    uint32_t spot;
    double offset;
} NearSpot;

bool spot_cloud_build(Workspace *host, Points points, SpotCloud *cloud);

/* Lists the spots in the focus that face the figure and are within reach of it. */
uint32_t spots_near(const SpotCloud *cloud, const Locus *figure, double reach, Focus focus,
                    NearSpot *near);

/* The same of every `stride`-th spot, which it raises until they are few. */
uint32_t sample_spots_near(const SpotCloud *cloud, const Locus *figure, double reach, Focus focus,
                           uint32_t *stride, NearSpot *near);
