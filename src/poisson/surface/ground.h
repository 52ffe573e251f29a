/* Where a surface's cells lie on the ground. Lengths are in the shorter of the two spacings. */
#pragma once

#include <math.h>

#include "common/portable.h"

typedef struct Position {
    double east;
    double north;
} Position;

typedef struct Plane {
    double height; /* at the grid's middle */
    Position slope;
} Plane;

typedef struct Ground {
    double middle_x; /* in cells from the first centre */
    double middle_y;
    double radius;   /* of the globe, or 0 on a plane */
    double cell;     /* on the globe, in radians */
    double latitude; /* of the middle, likewise */
} Ground;

PORTABLE double dot(Position one, Position other)
{
    return one.east * other.east + one.north * other.north;
}

/* By a right angle to the left. */
PORTABLE Position turned(Position direction)
{
    Position left = {-direction.north, direction.east};
    return left;
}

/* The globe is seen from far above the grid's middle, so a great circle looks nearly straight. */
PORTABLE Position position_of(const Ground *ground, double x, double y)
{
    Position flat = {x - ground->middle_x, y - ground->middle_y};
    if (ground->radius == 0)
        return flat;
    double east = flat.east * ground->cell;
    double north = flat.north * ground->cell;
    double ring = cos(ground->latitude + north);
    double half = sin(east / 2);
    Position seen = {ground->radius * ring * sin(east),
                     ground->radius *
                         (sin(north) + 2 * sin(ground->latitude) * ring * half * half)};
    return seen;
}

PORTABLE double height_on(const Plane *plane, Position position)
{
    return plane->height + dot(plane->slope, position);
}
