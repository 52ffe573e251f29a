/* A straight line with a direction, and distances along and across it. */
#pragma once

#include "common/portable.h"

typedef struct Vec2d {
    double x;
    double y;
} Vec2d;

typedef struct Axis {
    Vec2d centre;
    Vec2d direction;
} Axis;

PORTABLE double along_axis(const Axis *axis, Vec2d place)
{
    return (place.x - axis->centre.x) * axis->direction.x +
           (place.y - axis->centre.y) * axis->direction.y;
}

PORTABLE double across_axis(const Axis *axis, Vec2d place)
{
    return (place.x - axis->centre.x) * axis->direction.y -
           (place.y - axis->centre.y) * axis->direction.x;
}
