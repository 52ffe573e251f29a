/*
 * The edges that circles are sought among, listed by small squares of a level, or patches.
 *
 * An edge is a ridge of the gradient that stands out from the noise and from its patch's texture.
 * No threshold follows the strongest edge, so a dim circle keeps its own beside a bright one.
 */
#pragma once

#include <float.h>

#include "common/atomics.h"
#include "hough/edges/edges.h"

/* Several times as wide as an edge, so that most of a patch shows what lies beside one. */
#define PATCH_SIDE 16
#define PATCH_PIXELS (PATCH_SIDE * PATCH_SIDE)
#define PLACE_UNIT ((float)UINT8_MAX / (PATCH_SIDE + 2))

/* Strengths are counted by powers of two, and a gradient's length has at most this many bits. */
#define STRENGTH_CLASSES 15

typedef struct Voter {
    uint8_t x; /* from the pixel before its patch, in parts of PLACE_UNIT */
    uint8_t y;
    int8_t dx; /* its gradient's direction, with a length of INT8_MAX */
    int8_t dy;
} Voter;

typedef struct Patch {
    int32_t floor;                       /* a shorter gradient is no edge */
    uint16_t stronger[STRENGTH_CLASSES]; /* how many edges have each class or a higher one */
} Patch;

typedef struct Level {
    GradientField field;
    int32_t columns; /* of patches */
    int32_t rows;
    int32_t first_patch;
} Level;

/* The counts of a whole search. */
typedef struct Tally {
    int64_t edges;
    int64_t votes;
    uint32_t peaks; /* including those that there was no room for */
    uint32_t rims;
} Tally;

typedef struct Patches {
    Level levels[MAX_LEVELS];
    Patch *patches;
    Voter *voters; /* each patch has room for all its pixels */
    Tally *tally;
} Patches;

/* The exponent of a float of at least 1. */
PORTABLE int32_t floor_of_log2(float number)
{
    return (int32_t)((bits_of_float(number) - bits_of_float(1)) >> (FLT_MANT_DIG - 1));
}

/* A place outside the picture has the nearest patch. */
PORTABLE int32_t patch_at(const Level *level, Vec2f at)
{
    return level->first_patch +
           clamp_index((int32_t)at.y / PATCH_SIDE, level->rows) * level->columns +
           clamp_index((int32_t)at.x / PATCH_SIDE, level->columns);
}

PORTABLE int32_t floor_of_patch(const GradientField *field, const Gradient *first, int32_t wide,
                                int32_t tall)
{
    int64_t sum = 0;
    for (int32_t y = 0; y < tall; y++)
        sum += sum_of_logs(field, &first[(size_t)y * field->width], wide);
    return GREATER((int32_t)texture_floor(sum, wide * tall),
                   (int32_t)(LOW_OVER_FLOOR * (float)field->floor));
}

PORTABLE void list_voters_of(const Patches *edges, size_t index)
{
    const Level *level = edges->levels;
    while ((int32_t)index >= level->first_patch + level->columns * level->rows)
        level++;
    const GradientField field = level->field;
    int32_t left = ((int32_t)index - level->first_patch) % level->columns * PATCH_SIDE;
    int32_t top = ((int32_t)index - level->first_patch) / level->columns * PATCH_SIDE;
    int32_t wide = LESSER(PATCH_SIDE, field.width - left);
    int32_t tall = LESSER(PATCH_SIDE, field.height - top);
    const Gradient *first = &field.gradients[top * field.width + left];
    Voter *voters = &edges->voters[index * PATCH_SIDE * PATCH_SIDE];
    Patch patch = {floor_of_patch(&field, first, wide, tall), {0}};
    for (int32_t y = 0; y < tall; y++)
        for (uint32_t bits =
                 steep_pixels(&first[(size_t)y * field.width], wide, (float)patch.floor);
             bits; bits &= bits - 1) {
            int32_t x = lowest_bit(bits);
            if (!is_ridge(&field, left + x, top + y))
                continue;
            Gradient gradient = first[y * field.width + x];
            float length = sqrtf((float)gradient_square(gradient));
            Vec2f place = ridge_place(&field, left + x, top + y);
            Voter voter = {(uint8_t)floorf((place.x - (float)(left - 1)) * PLACE_UNIT + 0.5F),
                           (uint8_t)floorf((place.y - (float)(top - 1)) * PLACE_UNIT + 0.5F),
                           (int8_t)((float)gradient.x * INT8_MAX / length),
                           (int8_t)((float)gradient.y * INT8_MAX / length)};
            *voters++ = voter;
            patch.stronger[floor_of_log2(length)]++;
        }
    for (int32_t i = STRENGTH_CLASSES - 1; i > 0; i--)
        patch.stronger[i - 1] += patch.stronger[i];
    edges->patches[index] = patch;
    if (level == edges->levels && patch.stronger[0] > 0)
        atomic_add64(&edges->tally->edges, patch.stronger[0]);
}

PORTABLE void list_voters(const Patches *edges, Span patches)
{
    FOR_EACH_IN_SPAN (index, patches)
        list_voters_of(edges, index);
}
