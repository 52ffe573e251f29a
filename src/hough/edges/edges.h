/* Canny's edges, as a list on a device. */
#pragma once

#include "hough/angles.h"
#include "hough/edges/pyramid.h"

BEGIN_C_LINKAGE

typedef struct EdgePoint {
    Vector place;      /* between the field's pixels */
    uint16_t bearing;  /* of its gradient */
    uint16_t strength; /* its gradient's length */
} EdgePoint;

/* Sorted by bearing, and then by pixel. */
typedef struct Edges {
    EdgePoint *points;
    uint32_t count;
} Edges;

/* The thresholds follow from the field's floor and its own gradients. */
bool edges_find(Site site, const Field *field, Edges *edges);

#define WORD_PIXELS 32

/* The same edges by pixel. Each row of the field is cut into words, with a bit for each pixel. */
typedef struct EdgeMap {
    int32_t width;
    int32_t height;
    int32_t words_per_row;
    uint32_t ridge_count;
    uint32_t edge_count;
    uint32_t *ridges;  /* the pixels that pass the lower threshold */
    uint32_t *kept;    /* those of them that are edges */
    uint32_t *ends;    /* how many ridges there are up to the end of each word */
    EdgePoint *points; /* by ridge; those that are not edges have no strength */
} EdgeMap;

/* An edge starts at this share of the longest gradient near it, unless the caller has its own. */
#define USUAL_CONTRAST 0.25F

bool edge_map_find(Workspace *device, const Field *field, float contrast, EdgeMap *map);

PORTABLE int32_t lowest_bit(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

PORTABLE int32_t ridge_of_bit(const EdgeMap *map, uint32_t word, uint32_t bit)
{
    return (int32_t)map->ends[word] - count_bits(map->ridges[word] >> bit);
}

/* The number of a pixel's ridge, or -1 if its bit in `bits`, the ridges or the kept, is clear. */
PORTABLE int32_t ridge_among(const EdgeMap *map, const uint32_t *bits, int32_t x, int32_t y)
{
    if ((uint32_t)x >= (uint32_t)map->width || (uint32_t)y >= (uint32_t)map->height)
        return -1;
    uint32_t word = y * map->words_per_row + (uint32_t)x / WORD_PIXELS;
    uint32_t bit = (uint32_t)x % WORD_PIXELS;
    return bits[word] >> bit & 1 ? ridge_of_bit(map, word, bit) : -1;
}

PORTABLE int32_t edge_at(const EdgeMap *map, int32_t x, int32_t y)
{
    return ridge_among(map, map->kept, x, y);
}

/* Whether a pixel's gradient is the longest across its edge. */
PORTABLE bool is_ridge(const Field *field, int32_t x, int32_t y)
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

/* Where a parabola through three values a step apart has its top, if the middle one is greatest. */
PORTABLE float top_between(float before, float middle, float after)
{
    float bend = 2 * middle - before - after;
    float top = bend > 0 ? (after - before) / (2 * bend) : 0;
    return LESSER(GREATER(top, -0.5F), 0.5F);
}

/* The top is sought along an axis, where the samples need no interpolation. */
PORTABLE EdgePoint edge_point_at(const Field *field, int32_t x, int32_t y)
{
    Gradient here = gradient_at(field, x, y);
    int32_t dx = here.x * here.x >= here.y * here.y;
    float lengths[3];
    for (int32_t i = -1; i <= 1; i++)
        lengths[i + 1] =
            sqrtf((float)gradient_square(gradient_at(field, x + i * dx, y + i * (1 - dx))));
    float top = top_between(lengths[0], lengths[1], lengths[2]);
    EdgePoint point = {{(float)x + (dx ? top : 0), (float)y + (dx ? 0 : top)},
                       bearing_of(here.x, here.y),
                       (uint16_t)lengths[1]};
    return point;
}

END_C_LINKAGE
