/* A mark is a point of a table as the searches hold it: in their own units, with a unit normal. */
#pragma once

#include "hough/angles.h"
#include "hough/axis.h"
#include "hough/finders.h"

/* Between two looks at whether the job has stopped. It is a few milliseconds of work. */
#define MARKS_PER_CHECK 16384

typedef struct Mark {
    Vec2d at;
    Vec2f normal; /* zero if it has none */
} Mark;

typedef struct Marks {
    Mark *items;
    uint32_t count;
} Marks;

/* A vector is a place, or a turn and a scale as one complex number. */
PORTABLE Vec2d planar(double x, double y)
{
    Vec2d result = {x, y};
    return result;
}

PORTABLE Vec2d planar_plus(Vec2d a, Vec2d b)
{
    return planar(a.x + b.x, a.y + b.y);
}

PORTABLE Vec2d planar_minus(Vec2d a, Vec2d b)
{
    return planar(a.x - b.x, a.y - b.y);
}

PORTABLE Vec2d planar_times(Vec2d a, Vec2d b)
{
    return planar(a.x * b.x - a.y * b.y, a.y * b.x + a.x * b.y);
}

PORTABLE Vec2d planar_scaled(Vec2d a, double factor)
{
    return planar(a.x * factor, a.y * factor);
}

PORTABLE double planar_dot(Vec2d a, Vec2d b)
{
    return a.x * b.x + a.y * b.y;
}

PORTABLE double planar_length(Vec2d a)
{
    return sqrt(planar_dot(a, a));
}

PORTABLE Vec2d planar_unit(Vec2d a)
{
    return planar_scaled(a, 1 / planar_length(a));
}

PORTABLE double squared_distance(Vec2d a, Vec2d b)
{
    return planar_dot(planar_minus(a, b), planar_minus(a, b));
}

PORTABLE double distance_of(Vec2d a, Vec2d b)
{
    return sqrt(squared_distance(a, b));
}

PORTABLE bool has_normal(const Mark *mark)
{
    return dot(mark->normal, mark->normal) > 0;
}

/* A number with a rank above it, so that an atomic maximum keeps the number of the best. */
PORTABLE uint64_t ranked(uint32_t rank, uint32_t number)
{
    return rank * (UINT32_MAX + 1ULL) + number;
}

PORTABLE uint32_t rank_of(uint64_t pair)
{
    return (uint32_t)(pair / (UINT32_MAX + 1ULL));
}

static inline Vec2d direction_in_degrees(double degrees)
{
    double radians = fmod(degrees, DEGREES_PER_TURN) * (RADIANS_PER_TURN / DEGREES_PER_TURN);
    return planar(cos(radians), sin(radians));
}

/* Measures from `origin` in units of `unit`. It subtracts halves, which cannot overflow. */
static inline Mark mark_of_point(const Point *point, Vec2d origin, double unit)
{
    Vec2d half = planar(point->x / 2 - origin.x / 2, point->y / 2 - origin.y / 2);
    Vec2d normal = isfinite(point->angle) ? direction_in_degrees(point->angle) : planar(0, 0);
    Mark mark = {{half.x / unit * 2, half.y / unit * 2}, {(float)normal.x, (float)normal.y}};
    return mark;
}
