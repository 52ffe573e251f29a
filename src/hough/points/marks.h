/* A mark is a point of a table as the searches hold it: in their own units, with a unit normal. */
#pragma once

#include "hough/axis.h"
#include "hough/search.h"

/* Normals agree if they are within 30 degrees, which the manual promises. This is its cosine
 * squared. */
#define NORMALS_AGREE 0.75

typedef struct Mark {
    Vec2d at;
    Vec2f normal; /* zero if it has none */
} Mark;

typedef struct Marks {
    Mark *items;
    uint32_t count;
} Marks;

PORTABLE bool has_normal(const Mark *mark)
{
    return dot(mark->normal, mark->normal) > 0;
}

/* For long loops over marks: it looks at whether the job has stopped every few milliseconds. */
#define STOPS_AT(mark, host) ((mark) % CPU_GRAIN == 0 && !is_running(host))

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

#define NEAREST 4 /* on a curve, two to each side */

/* The hops from a place to the nearest few marks elsewhere, in order. A missing one is infinite. */
static inline void find_nearest(Marks marks, Vec2d at, Vec2d hops[NEAREST])
{
    for (int rank = 0; rank < NEAREST; rank++)
        hops[rank] = planar(INFINITY, INFINITY);
    for (uint32_t i = 0; i < marks.count; i++) {
        Vec2d hop = planar_minus(marks.items[i].at, at);
        double square = planar_dot(hop, hop);
        for (int rank = NEAREST - 1;
             rank >= 0 && square > 0 && square < planar_dot(hops[rank], hops[rank]); rank--) {
            hops[LESSER(rank + 1, NEAREST - 1)] = hops[rank];
            hops[rank] = hop;
        }
    }
}
