/* Least-squares lines, on either device. */
#pragma once

#include "hough/axis.h"
#include "hough/search.h"

/* Sums over points, of 1, x, y and their products. */
typedef struct Moments {
    double count, x, y, xx, xy, yy;
} Moments;

PORTABLE Moments moments_plus(Moments a, Moments b)
{
    Moments sum = {a.count + b.count, a.x + b.x, a.y + b.y, a.xx + b.xx, a.xy + b.xy, a.yy + b.yy};
    return sum;
}

PORTABLE Moments moments_translated(Moments m, Vec2d by)
{
    Moments there = {m.count,
                     m.x + m.count * by.x,
                     m.y + m.count * by.y,
                     m.xx + (2 * m.x + m.count * by.x) * by.x,
                     m.xy + m.x * by.y + m.y * by.x + m.count * by.x * by.y,
                     m.yy + (2 * m.y + m.count * by.y) * by.y};
    return there;
}

/* The points' variance in a direction. */
PORTABLE double moments_variance(const Moments *m, Vec2d way)
{
    double mean = (m->x * way.x + m->y * way.y) / m->count;
    double squares = m->xx * way.x * way.x + 2 * m->xy * way.x * way.y + m->yy * way.y * way.y;
    return GREATER(squares / m->count - mean * mean, 0);
}

/* The total least squares line. Of its two directions, it has the one nearer to `like`. */
PORTABLE Axis axis_of(const Moments *m, Vec2d like)
{
    Vec2d centre = {m->x / m->count, m->y / m->count};
    double half = (m->xx - m->x * centre.x - m->yy + m->y * centre.y) / 2;
    double xy = m->xy - m->x * centre.y;
    double root = sqrt(half * half + xy * xy);
    Vec2d way = half >= 0 ? planar(half + root, xy) : planar(xy, root - half);
    double length = copysign(planar_length(way), planar_dot(way, like));
    Axis axis = {centre, length != 0 ? planar(way.x / length, way.y / length) : like};
    return axis;
}

/* The row for the part of an axis between two distances along it. */
static inline Line line_along(const Axis *axis, double from, double to, double score)
{
    /* Rounding must not turn an upright line's theta of 0 into one of nearly 180. */
    Vec2d way = axis->direction;
    Vec2d normal = fabs(way.x) < FLT_EPSILON ? planar(1, 0)
                                             : planar_scaled(axis_normal(axis), way.x > 0 ? -1 : 1);
    bool is_forward = (fabs(way.y) > fabs(way.x) ? way.y : way.x) > 0;
    Vec2d first = place_on_axis(axis, is_forward ? from : to);
    Vec2d last = place_on_axis(axis, is_forward ? to : from);
    double theta = atan2(normal.y, normal.x) * (DEGREES_PER_TURN / RADIANS_PER_TURN);
    Line line = {planar_dot(axis->centre, normal), theta, first.x, first.y, last.x, last.y, score};
    return line;
}
