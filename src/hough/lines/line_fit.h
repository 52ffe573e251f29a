/* Least-squares lines, on the host. */
#pragma once

#include "hough/axis.h"
#include "hough/finders.h"

/* Sums over points, of 1, x, y and their products. */
typedef struct Moments {
    double count, x, y, xx, xy, yy;
} Moments;

static inline void moments_add(Moments *sums, Moments more)
{
    *sums = (Moments){sums->count + more.count, sums->x + more.x,   sums->y + more.y,
                      sums->xx + more.xx,       sums->xy + more.xy, sums->yy + more.yy};
}

static inline Moments moments_translated(Moments m, Vec2d by)
{
    return (Moments){m.count,
                     m.x + m.count * by.x,
                     m.y + m.count * by.y,
                     m.xx + (2 * m.x + m.count * by.x) * by.x,
                     m.xy + m.x * by.y + m.y * by.x + m.count * by.x * by.y,
                     m.yy + (2 * m.y + m.count * by.y) * by.y};
}

/* The points' variance in a direction. */
static inline double moments_variance(const Moments *m, Vec2d way)
{
    double mean = (m->x * way.x + m->y * way.y) / m->count;
    double squares = m->xx * way.x * way.x + 2 * m->xy * way.x * way.y + m->yy * way.y * way.y;
    return GREATER(squares / m->count - mean * mean, 0);
}

/* The total least squares line. Of its two directions, it has the one nearer to `like`. */
static inline Axis axis_of(const Moments *m, Vec2d like)
{
    Vec2d centre = {m->x / m->count, m->y / m->count};
    double half = (m->xx - m->x * centre.x - m->yy + m->y * centre.y) / 2;
    double xy = m->xy - m->x * centre.y;
    double root = sqrt(half * half + xy * xy);
    Vec2d way = half >= 0 ? (Vec2d){half + root, xy} : (Vec2d){xy, root - half};
    double length = copysign(sqrt(way.x * way.x + way.y * way.y), way.x * like.x + way.y * like.y);
    return (Axis){centre, length != 0 ? (Vec2d){way.x / length, way.y / length} : like};
}

/* The row for the part of an axis between two distances along it. */
Line line_along(const Axis *axis, double from, double to, double score);

/* Sorts lines, best first, and keeps those that the query asks for. */
void rank_lines(Detections *lines, const LineQuery *query);
