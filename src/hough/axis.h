/* Vectors of doubles, and a straight line with a direction. */
#pragma once

#include "hough/angles.h"

typedef struct Vec2d {
    double x;
    double y;
} Vec2d;

/* A vector is a place, or a turn and a scale as one complex number. */
PORTABLE Vec2d planar(double x, double y)
{
    Vec2d result = {x, y};
    return result;
}

PORTABLE Vec2d widened(Vec2f vector)
{
    return planar(vector.x, vector.y);
}

PORTABLE Vec2d planar_plus(Vec2d a, Vec2d b)
{
    return planar(a.x + b.x, a.y + b.y);
}

PORTABLE Vec2d planar_minus(Vec2d a, Vec2d b)
{
    return planar(a.x - b.x, a.y - b.y);
}

PORTABLE Vec2d planar_times(Vec2d a, Vec2d b)
{
    return planar(a.x * b.x - a.y * b.y, a.y * b.x + a.x * b.y);
}

PORTABLE Vec2d planar_scaled(Vec2d a, double factor)
{
    return planar(a.x * factor, a.y * factor);
}

PORTABLE double planar_dot(Vec2d a, Vec2d b)
{
    return a.x * b.x + a.y * b.y;
}

PORTABLE double planar_cross(Vec2d a, Vec2d b)
{
    return a.x * b.y - a.y * b.x;
}

PORTABLE double planar_length(Vec2d a)
{
    return sqrt(planar_dot(a, a));
}

PORTABLE Vec2d planar_unit(Vec2d a)
{
    return planar_scaled(a, 1 / planar_length(a));
}

PORTABLE double squared_distance(Vec2d a, Vec2d b)
{
    return planar_dot(planar_minus(a, b), planar_minus(a, b));
}

PORTABLE double distance_of(Vec2d a, Vec2d b)
{
    return sqrt(squared_distance(a, b));
}

typedef struct Axis {
    Vec2d centre;
    Vec2d direction;
} Axis;

PORTABLE double along_axis(const Axis *axis, Vec2d place)
{
    return planar_dot(planar_minus(place, axis->centre), axis->direction);
}

PORTABLE double across_axis(const Axis *axis, Vec2d place)
{
    return planar_cross(planar_minus(place, axis->centre), axis->direction);
}

PORTABLE Vec2d axis_normal(const Axis *axis)
{
    return planar(axis->direction.y, -axis->direction.x);
}

PORTABLE Vec2d place_on_axis(const Axis *axis, double along)
{
    return planar_plus(axis->centre, planar_scaled(axis->direction, along));
}
