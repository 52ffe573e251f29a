/* A straight line with a direction, and distances along and across it. */
#pragma once

#include "common/portable.h"

typedef struct Place {
    double x;
    double y;
} Place;

typedef struct Axis {
    Place centre;
    Place direction;
} Axis;

PORTABLE double along_axis(const Axis *axis, Place place)
{
    return (place.x - axis->centre.x) * axis->direction.x +
           (place.y - axis->centre.y) * axis->direction.y;
}

PORTABLE double across_axis(const Axis *axis, Place place)
{
    return (place.x - axis->centre.x) * axis->direction.y -
           (place.y - axis->centre.y) * axis->direction.x;
}
