/* A table's points in a frame of their own, with a tree that finds those near a curve. */
#pragma once

#include "hough/points/curve.h"
#include "hough/points/lattice.h"

typedef struct Disc {
    Vec2d centre;
    double radius; /* negative if it is empty */
} Disc;

/* Most marks lie within about a unit of the frame's origin. No two are at one place. */
typedef struct Cloud {
    Monitor *monitor;
    Vec2d origin;
    double unit;
    double resolution; /* the error of arithmetic on the table's numbers, in the frame */
    PointLattice lattice;
    Marks marks; /* in Morton order, so that a run of them is a neighbourhood */
    uint32_t leaves;
    Disc *bounds; /* a binary heap, whose leaves are runs of the marks */
} Cloud;

typedef struct NearMark {
    uint32_t mark;
    bool is_taken; /* for the caller */
    double offset;
    double position;
} NearMark;

/* The part of the plane within `width` of a curve, between two positions on it. */
typedef struct Strip {
    Curve curve;
    double width;
    double from;
    double to;
} Strip;

static inline Strip strip_resized(const Strip *strip, double width, double margin)
{
    return (Strip){strip->curve, width, strip->from - margin, strip->to + margin};
}

bool cloud_build(Workspace *host, Points points, Cloud *cloud);

/*
 * Lists the marks in a strip that face its curve, and returns how many. It looks only at every
 * `stride`-th mark, which is a power of two, and stops once it has more than `most`, or the job
 * stops.
 */
uint32_t cloud_gather(const Cloud *cloud, const Strip *strip, uint32_t stride, uint32_t most,
                      NearMark *near);
