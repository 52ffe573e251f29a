/*
 * Edge detection, by Canny's method.
 *
 * Every search in a picture begins with edge points: where the brightness changes fastest, and in
 * which direction. The steps, in edge_steps.h, are these:
 *
 * 1. Thresholds. The high one follows the noise floor, and either the strongest gradient or the
 *    texture in the tiles nearby, so that uneven light loses no edges. The low one is half of it.
 * 2. Non-maximum suppression. A pixel is a ridge if its gradient passes the low threshold and is
 *    longer than those of its two neighbours across the edge. A ridge that also passes the high
 *    threshold is strong.
 * 3. Hysteresis. A ridge is an edge if a chain of touching ridges connects it to a strong one.
 *    Following chains would be sequential, so a parallel union-find gives the connected components
 *    instead.
 * 4. Each edge is placed between pixels, at the top of a parabola through three gradients' lengths.
 *
 * The components do not depend on the order of the unions, and ridges are numbered by a prefix sum
 * in the order of their pixels. So the result is the same on every device. It comes as an EdgeMap,
 * to look edges up by pixel, or as Edges, a list to look them up by direction.
 */
#pragma once

#include "hough/edges/pyramid.h"

/*
 * In pixels: how far an edge's points may stray from its outline, and the most between two in a
 * row. They are placed to a deviation of a quarter, so those of a clean edge are within half of it.
 */
#define SLACK 1.5F
#define EDGE_TOLERANCE (SLACK / 2)

/* A fit seeks its edges so many pixels to each side, which is how far off a vote can be. */
#define SEARCH_REACH 3

/* Beside a strong edge, one with under this share of its strength is taken for another kind of
 * thing. */
#define FAINT_SHARE 0.25F

/* Edges with under this share of an object's main ones are its texture, such as a coin's relief. */
#define STRENGTH_SHARE 0.3F

/* An edge has a direction if it is within 22.5 degrees of it, as in the line detector LSD. */
#define DIRECTIONS 16

typedef struct EdgePoint {
    Vec2f place;       /* in the level's pixels, with a fraction */
    uint16_t bearing;  /* of its gradient */
    uint16_t strength; /* its gradient's length */
} EdgePoint;

PORTABLE Vec2f normal_of(const EdgePoint *edge)
{
    return direction_of((float)edge->bearing / BEARINGS_PER_TURN);
}

/* Sorted by bearing, and then by pixel. */
typedef struct Edges {
    EdgePoint *items;
    uint32_t count;
} Edges;

/* Finds a level's strongest edges, and lists them on the device. */
bool edges_find(Workspace *device, const GradientField *field, Edges *edges);

/* The edges by pixel. Each row is cut into words, with a bit for each pixel. */
typedef struct EdgeMap {
    int32_t width;
    int32_t height;
    int32_t words_per_row;
    uint32_t ridge_count;
    uint32_t edge_count;
    uint32_t *ridges;  /* the pixels that non-maximum suppression leaves */
    uint32_t *ends;    /* how many ridges there are up to the end of each word */
    EdgePoint *points; /* one for each ridge; its strength is 0 unless hysteresis keeps it */
} EdgeMap;

/*
 * Which edges count. The published transforms take the strongest, to bound their votes. An edge
 * is distinct if it is one of those or stands out from its tile's texture, so that a dim one stays
 * beside a bright one.
 */
typedef enum EdgeKind { STRONGEST_EDGES, DISTINCT_EDGES } EdgeKind;

bool edge_map_find(Workspace *device, const GradientField *field, EdgeKind kind, EdgeMap *map);

/* 3 deviations of the noise, which a hundredth of its pixels pass, and 5.5, which none do. */
#define LOW_OVER_FLOOR (DEVIATIONS / FLOOR_DEVIATIONS)
#define HIGH_OVER_FLOOR 2.2F

/*
 * A float's bits rise nearly as its logarithm does, so their mean gives the geometric mean. A
 * gradient of zero would outweigh all others, so none counts as less than a quarter of the floor.
 * The count is at most WORD_BITS.
 */
PORTABLE uint32_t sum_of_logs(const GradientField *field, const Gradient *gradients, int32_t count)
{
    int32_t least = field->floor / 4 + 1;
    uint32_t sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum +=
            bits_of_float((float)GREATER(gradient_square(gradients[i]), least * least)) / WORD_BITS;
    return sum;
}

PORTABLE float geometric_mean(int64_t logs, int32_t pixels)
{
    return sqrtf(float_of_bits((uint32_t)(logs * WORD_BITS / pixels)));
}

/* A bit for each of a word's gradients that is at least so long. */
PORTABLE uint32_t steep_pixels(const Gradient *gradients, int32_t count, float least)
{
    uint32_t steep = 0;
    for (int32_t i = 0; i < count; i++)
        steep |= (uint32_t)((float)gradient_square(gradients[i]) >= least * least) << i;
    return steep;
}

PORTABLE int32_t lowest_bit(uint32_t bits)
{
    return GPU_OR_CPU(__ffs(bits) - 1, __builtin_ctz(bits));
}

PORTABLE uint32_t first_ridge(const EdgeMap *map, size_t word)
{
    return map->ends[word] - count_bits(map->ridges[word]);
}

/* Whether a pixel's gradient is the longest across its edge. 5 / 12 is about tan(22.5 degrees). */
PORTABLE bool is_ridge(const GradientField *field, int32_t x, int32_t y)
{
    Gradient here = gradient_at(field, x, y);
    int32_t wide = here.x < 0 ? -here.x : here.x;
    int32_t tall = here.y < 0 ? -here.y : here.y;
    int32_t dx = 12 * wide >= 5 * tall;
    int32_t dy = 12 * tall < 5 * wide ? 0 : dx && (here.x < 0) != (here.y < 0) ? -1 : 1;
    int32_t square = gradient_square(here);
    return square > gradient_square(gradient_at(field, x - dx, y - dy)) &&
           square >= gradient_square(gradient_at(field, x + dx, y + dy));
}

/* The offset of the top of a parabola through three values, of which the middle one is greatest. */
PORTABLE float parabola_peak(float before, float middle, float after)
{
    float curvature = 2 * middle - before - after;
    float top = curvature > 0 ? (after - before) / (2 * curvature) : 0;
    return CLAMP(top, -0.5F, 0.5F);
}

/* The peak is sought along x or y, where the samples need no interpolation. */
PORTABLE Vec2f ridge_place(const GradientField *field, int32_t x, int32_t y)
{
    Gradient here = gradient_at(field, x, y);
    int32_t dx = here.x * here.x >= here.y * here.y;
    float lengths[3];
    for (int32_t i = -1; i <= 1; i++)
        lengths[i + 1] =
            sqrtf((float)gradient_square(gradient_at(field, x + i * dx, y + i * (1 - dx))));
    float top = parabola_peak(lengths[0], lengths[1], lengths[2]);
    return vec2f((float)x + (dx ? top : 0), (float)y + (dx ? 0 : top));
}

PORTABLE EdgePoint edge_point_at(const GradientField *field, int32_t x, int32_t y)
{
    Gradient here = gradient_at(field, x, y);
    EdgePoint point = {ridge_place(field, x, y), bearing_of(here.x, here.y),
                       (uint16_t)sqrtf((float)gradient_square(here))};
    return point;
}
