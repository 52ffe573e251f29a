/* Angles in turns, by polynomials that give the same bits on every device. */
#pragma once

#include <math.h>

#include "common/portable.h"

#define RADIANS_PER_TURN 6.283185307179586
#define DEGREES_PER_TURN 360.0

typedef struct Vector {
    float x;
    float y;
} Vector;

PORTABLE float dot(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y;
}

/* Turns and scales a vector, as the product of two complex numbers does. */
PORTABLE Vector turned(Vector vector, Vector by)
{
    Vector product = {by.x * vector.x - by.y * vector.y, by.y * vector.x + by.x * vector.y};
    return product;
}

/* The cosine and the sine, as good as floats are. */
PORTABLE Vector direction_of(float turns)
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
    Vector direction = {sign * (quadrant % 2 ? -sine : cosine),
                        sign * (quadrant % 2 ? cosine : sine)};
    return direction;
}

/* The direction of (x, y) in 65,536ths of a turn, to within one of them. Of (0, 0) it is 0. */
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
