/* A table's points in a frame of their own, with a tree that finds those near a curve. */
#pragma once

#include "hough/points/curve.h"

#define POINTS_PER_STRAY 50 /* the frame leaves out one in this many at each side */

/* The least neighbourhood. No curve shows among fewer marks, and to test them is as quick as to
 * divide them. */
#define FEW_MARKS 16

typedef struct Disc {
    Vec2d centre;
    double radius; /* negative if it is empty */
} Disc;

/* Most marks lie within about a unit of the frame's origin. No two are at one place. */
typedef struct Cloud {
    Workspace *host;
    Vec2d origin;
    double unit;
    double resolution; /* the error of arithmetic on the table's numbers, in the frame */
    double rounding;   /* the step of the lattice that the marks lie on, or 0 */
    Marks marks;       /* in Morton order, so that a run of them is a neighbourhood */
    uint32_t leaves;
    Disc *bounds; /* a binary heap, whose leaves are runs of the marks */
} Cloud;

typedef struct NearMark {
    uint32_t mark;
    double offset;
    double position;
    float weight; /* this and the next are for the caller */
    bool is_taken;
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

static inline void strip_extend(Strip *strip, double position)
{
    strip->from = LESSER(strip->from, position);
    strip->to = GREATER(strip->to, position);
}

static inline double length_of(const Strip *strip)
{
    double length = strip->to - strip->from;
    return is_circular(&strip->curve) ? fmin(length, RADIANS_PER_TURN * strip->curve.radius)
                                      : length;
}

static inline bool is_short_arc(const Strip *strip)
{
    return strip->to - strip->from < M_PI * strip->curve.radius;
}

bool cloud_build(Workspace *host, Points points, Cloud *cloud);

/*
 * Lists the marks in a strip that face its curve, and returns how many. It looks only at every
 * `stride`-th mark, which is a power of two, and stops once it has more than `most`, or the job
 * stops.
 */
uint32_t cloud_gather(const Cloud *cloud, const Strip *strip, uint32_t stride, uint32_t most,
                      NearMark *near);
