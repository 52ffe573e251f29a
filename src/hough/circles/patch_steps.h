/*
 * The edges that circles are sought among, listed by small squares of a level, or patches.
 *
 * An edge is a ridge of the gradient that stands out from the noise, and is among the steeper half
 * of its patch. No threshold follows the strongest edge, so a dim circle keeps its own beside a
 * bright one.
 */
#pragma once

#include "common/atomics.h"
#include "hough/edges/edges.h"

/* Several times as wide as an edge, so that most of a patch shows what lies beside one. */
#define PATCH_SIDE 16
#define PATCH_PIXELS (PATCH_SIDE * PATCH_SIDE)

typedef struct Voter {
    uint8_t x; /* within its patch */
    uint8_t y;
    int8_t dx; /* its gradient's direction, with a length of INT8_MAX */
    int8_t dy;
} Voter;

typedef struct Level {
    GradientField field;
    int32_t columns; /* of patches */
    int32_t rows;
    int32_t first_patch;
} Level;

typedef struct Patches {
    Level levels[MAX_LEVELS];
    Voter *voters;   /* each patch has room for all its pixels */
    int32_t *counts; /* of each patch's voters */
    int64_t *total;  /* of the finest level's */
} Patches;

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
    Voter *voters = &edges->voters[index * (size_t)PATCH_PIXELS];
    int64_t logs = 0;
    for (int32_t y = 0; y < tall; y++)
        logs += sum_of_logs(&field, &first[(size_t)y * field.width], wide);
    float least = GREATER(geometric_mean(logs, wide * tall), LOW_OVER_FLOOR * (float)field.floor);
    int32_t count = 0;
    for (int32_t y = 0; y < tall; y++)
        for (uint32_t bits = steep_pixels(&first[(size_t)y * field.width], wide, least); bits;
             bits &= bits - 1) {
            int32_t x = lowest_bit(bits);
            if (!is_ridge(&field, left + x, top + y))
                continue;
            Gradient gradient = first[y * field.width + x];
            float scale = INT8_MAX / sqrtf((float)gradient_square(gradient));
            Voter voter = {(uint8_t)x, (uint8_t)y, (int8_t)((float)gradient.x * scale),
                           (int8_t)((float)gradient.y * scale)};
            voters[count++] = voter;
        }
    edges->counts[index] = count;
    if (level == edges->levels && count > 0)
        atomic_add64(edges->total, count);
}

PORTABLE void list_voters(const Patches *edges, Span patches)
{
    FOR_EACH_IN_SPAN (index, patches)
        list_voters_of(edges, index);
}
