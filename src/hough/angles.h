/*
 * Vectors and angles. An angle is a float in turns, or a bearing: a 16-bit integer in 65,536ths of
 * a turn, which wraps around by itself. The functions are polynomials, because the C library's and
 * CUDA's do not give the same bits.
 */
#pragma once

#include <math.h>

#include "common/portable.h"

/* The units of angle. */
#define RADIANS_PER_TURN 6.283185307179586
#define DEGREES_PER_TURN 360.0
#define BEARINGS_PER_TURN (UINT16_MAX + 1)

#define CLAMP(value, least, most) LESSER(GREATER(value, least), most)

typedef struct Vec2f {
    float x;
    float y;
} Vec2f;

PORTABLE Vec2f vec2f(float x, float y)
{
    Vec2f vector = {x, y};
    return vector;
}

PORTABLE float dot(Vec2f a, Vec2f b)
{
    return a.x * b.x + a.y * b.y;
}

PORTABLE float norm_of(Vec2f vector)
{
    return sqrtf(dot(vector, vector));
}

PORTABLE Vec2f scaled(Vec2f vector, float by)
{
    return vec2f(vector.x * by, vector.y * by);
}

/* a + times b */
PORTABLE Vec2f moved(Vec2f a, float times, Vec2f b)
{
    return vec2f(a.x + times * b.x, a.y + times * b.y);
}

/* Rotates and scales a vector, as the product of two complex numbers does. */
PORTABLE Vec2f rotated(Vec2f vector, Vec2f by)
{
    return vec2f(by.x * vector.x - by.y * vector.y, by.y * vector.x + by.x * vector.y);
}

/* The same place in pixels that are so many times smaller. */
PORTABLE Vec2f magnified(Vec2f place, float times)
{
    return vec2f((place.x + 0.5F) * times - 0.5F, (place.y + 0.5F) * times - 0.5F);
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
    return scaled(quadrant % 2 ? vec2f(-sine, cosine) : vec2f(cosine, sine), quadrant < 2 ? 1 : -1);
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
    int32_t bearing =
        (int32_t)floorf(radians * (float)(BEARINGS_PER_TURN / RADIANS_PER_TURN) + 0.5F);
    bearing = fabsf(y) > fabsf(x) ? 16384 - bearing : bearing;
    bearing = x < 0 ? 32768 - bearing : bearing;
    return (uint16_t)(y < 0 ? -bearing : bearing);
}
