/*
 * Vectors and angles. An angle is a float in turns, or a bearing: a 16-bit integer in 65,536ths of
 * a turn, which wraps around by itself. The functions are polynomials, because the C library's and
 * CUDA's do not give the same bits.
 */
#pragma once

#include <math.h>

#include "common/portable.h"

#define RADIANS_PER_TURN 6.283185307179586
#define DEGREES_PER_TURN 360.0
#define BEARINGS_PER_TURN 65536

typedef struct Vec2f {
    float x;
    float y;
} Vec2f;

PORTABLE float dot(Vec2f a, Vec2f b)
{
    return a.x * b.x + a.y * b.y;
}

/* Rotates and scales a vector, as the product of two complex numbers does. */
PORTABLE Vec2f rotated(Vec2f vector, Vec2f by)
{
    Vec2f product = {by.x * vector.x - by.y * vector.y, by.y * vector.x + by.x * vector.y};
    return product;
}

/* The unit vector at an angle: its cosine and sine, to the precision of a float. */
PORTABLE Vec2f direction_of(float turns)
{
    float quarters = floorf(4 * turns + 0.5F);
    float x = (turns - quarters / 4) * (float)RADIANS_PER_TURN;
    float square = x * x;
    float sine =
        x * (1 - square * (1.0F / 6 - square * (1.0F / 120 - square * (1.0F / 5040 -
                                                                       square * (1.0F / 362880)))));
    float cosine =
        1 -
        square * (0.5F - square * (1.0F / 24 - square * (1.0F / 720 - square * (1.0F / 40320))));
    int quadrant = (int)quarters & 3;
    float sign = quadrant < 2 ? 1 : -1;
    Vec2f direction = {sign * (quadrant % 2 ? -sine : cosine),
                       sign * (quadrant % 2 ? cosine : sine)};
    return direction;
}

/* The bearing of (x, y), to within one unit. The bearing of (0, 0) is 0. */
PORTABLE uint16_t bearing_of(float x, float y)
{
    float longer = GREATER(fabsf(x), fabsf(y));
    float ratio = longer > 0 ? LESSER(fabsf(x), fabsf(y)) / longer : 0;
    float square = ratio * ratio;
    float radians =
        ratio * (0.9998660F -
                 square * (0.3302995F -
                           square * (0.1801410F - square * (0.0851330F - square * 0.0208351F))));
    int32_t bearing = (int32_t)floorf(radians * (float)(65536 / RADIANS_PER_TURN) + 0.5F);
    bearing = fabsf(y) > fabsf(x) ? 16384 - bearing : bearing;
    bearing = x < 0 ? 32768 - bearing : bearing;
    return (uint16_t)(y < 0 ? -bearing : bearing);
}
