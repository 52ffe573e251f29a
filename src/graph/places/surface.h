/*
 * Measuring on a plane, or on the Earth.
 *
 * A longitude and a latitude become a position in space, in metres, on the WGS 84 ellipsoid.
 * Nothing is then special about the poles or the antimeridian, and the nearer of two things in a
 * straight line is the nearer over the ground. A point of a plane is a position with a z of 0.
 *
 * The angles' functions are series in rounded +, *, / and square roots, since the C library's and
 * CUDA's differ in the last place.
 */
#pragma once

#include <math.h>

#include "common/loop_hints.h"
#include "common/portable.h"

#define EQUATOR_RADIUS 6378137.0
#define MEAN_RADIUS 6371008.8
#define POLAR_RATIO_SQUARED 0.9933056200098587 /* of the polar radius to the equator's */
#define RADIANS_PER_DEGREE 0.017453292519943295

/* Squares of such numbers fit in a double, and the numbers themselves in a float. */
#define MAX_COORDINATE 1e15

typedef struct Point {
    double x;
    double y;
} Point;

typedef struct Vector {
    double x;
    double y;
    double z;
} Vector;

PORTABLE Vector vector_of(double x, double y, double z)
{
    Vector vector = {x, y, z};
    return vector;
}

PORTABLE Vector vector_plus(Vector a, Vector b)
{
    return vector_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

PORTABLE Vector vector_minus(Vector a, Vector b)
{
    return vector_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

PORTABLE Vector vector_times(Vector a, double factor)
{
    return vector_of(a.x * factor, a.y * factor, a.z * factor);
}

PORTABLE double vector_dot(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

PORTABLE double squared_distance(Vector a, Vector b)
{
    Vector difference = vector_minus(a, b);
    return vector_dot(difference, difference);
}

PORTABLE bool points_equal(Point a, Point b)
{
    return a.x == b.x && a.y == b.y;
}

/* Some data counts longitudes from 0 to 360. False for NaN. */
PORTABLE bool may_be_degrees(Point point)
{
    return point.x >= -360 && point.x <= 360 && fabs(point.y) <= 90;
}

PORTABLE bool is_measurable(Point point)
{
    return fabs(point.x) <= MAX_COORDINATE && fabs(point.y) <= MAX_COORDINATE;
}

/* The cosine and the sine, as x and y. Whole quarters of a turn are taken off exactly. */
PORTABLE Point unit_at(double degrees)
{
    double quarters = floor(degrees / 90 + 0.5);
    double angle = (degrees - 90 * quarters) * RADIANS_PER_DEGREE;
    double square = angle * angle;
    double cosine = 1;
    double sine = 1;
    UNROLLED
    for (int power = 16; power > 0; power -= 2) {
        cosine = 1 - cosine * square * (1.0 / (power * (power - 1)));
        sine = 1 - sine * square * (1.0 / (power * (power + 1)));
    }
    sine *= angle;
    int quadrant = (int)quarters & 3;
    double sign = quadrant < 2 ? 1 : -1;
    Point unit = {sign * (quadrant % 2 ? -sine : cosine), sign * (quadrant % 2 ? cosine : sine)};
    return unit;
}

/* atan2, in degrees. The angle is halved until its series is short. */
PORTABLE double degrees_toward(double x, double y)
{
    double longer = GREATER(fabs(x), fabs(y));
    double tangent = longer > 0 ? LESSER(fabs(x), fabs(y)) / longer : 0;
    double scale = 1 / RADIANS_PER_DEGREE;
    while (tangent > 0.125) {
        tangent /= 1 + sqrt(1 + tangent * tangent);
        scale *= 2;
    }
    double series = 0;
    UNROLLED
    for (int power = 17; power > 0; power -= 2)
        series = 1.0 / power - series * (tangent * tangent);
    double angle = scale * tangent * series;
    angle = fabs(y) > fabs(x) ? 90 - angle : angle;
    angle = x < 0 ? 180 - angle : angle;
    return y < 0 ? -angle : angle;
}

PORTABLE Vector position_of(bool is_on_earth, Point point)
{
    if (!is_on_earth)
        return vector_of(point.x, point.y, 0);
    Point around = unit_at(point.x);
    Point up = unit_at(point.y);
    double radius = EQUATOR_RADIUS / sqrt(up.x * up.x + POLAR_RATIO_SQUARED * up.y * up.y);
    return vector_of(radius * up.x * around.x, radius * up.x * around.y,
                     radius * POLAR_RATIO_SQUARED * up.y);
}

PORTABLE Point point_at(bool is_on_earth, Vector position)
{
    Point point = {position.x, position.y};
    if (is_on_earth) {
        double from_axis = sqrt(position.x * position.x + position.y * position.y);
        point.x = degrees_toward(position.x, position.y);
        point.y = degrees_toward(POLAR_RATIO_SQUARED * from_axis, position.z);
    }
    return point;
}

/* The way over the surface between two positions that are so far apart in a straight line. */
PORTABLE double ground_distance(bool is_on_earth, double squared_chord)
{
    double chord = sqrt(squared_chord);
    if (!is_on_earth)
        return chord;
    double rest = GREATER(4 * MEAN_RADIUS * MEAN_RADIUS - squared_chord, 0.0);
    return 2 * MEAN_RADIUS * RADIANS_PER_DEGREE * degrees_toward(sqrt(rest), chord);
}

/*
 * A position on the segment from `a` to `b`, whose ends are at offsets of -0.5 and 0.5. On the
 * Earth the straight line is lifted to the surface, as seen from the centre. The ends are returned
 * exactly, and swapping them changes no bit, so that lines which meet or coincide tie exactly.
 */
PORTABLE Vector position_between(bool is_on_earth, Vector a, Vector b, double offset)
{
    if (!(fabs(offset) < 0.5))
        return offset > 0 ? b : a;
    Vector straight =
        vector_plus(vector_times(vector_plus(a, b), 0.5), vector_times(vector_minus(b, a), offset));
    if (!is_on_earth)
        return straight;
    double squared_radius = straight.x * straight.x + straight.y * straight.y +
                            straight.z * straight.z * (1 / POLAR_RATIO_SQUARED);
    return vector_times(straight, EQUATOR_RADIUS / sqrt(squared_radius));
}

/*
 * The position on that segment that is nearest to `from`. On the Earth, `from` is dropped onto the
 * plane of the ends and the centre, and written there as a sum of their middle and their
 * difference.
 */
PORTABLE Vector nearest_between(bool is_on_earth, Vector a, Vector b, Vector from)
{
    Vector middle = vector_times(vector_plus(a, b), 0.5);
    Vector step = vector_minus(b, a);
    Vector away = vector_minus(from, middle);
    double along = vector_dot(away, step);
    double whole = vector_dot(step, step);
    if (is_on_earth) {
        double height = vector_dot(middle, middle);
        double lean = vector_dot(middle, step);
        double rise = vector_dot(away, middle);
        whole = whole * (height + rise) - lean * (lean + along);
        along = along * height - rise * lean;
    }
    double offset = whole > 0 ? along / whole : along > 0 ? 1 : -1;
    Vector foot = position_between(is_on_earth, a, b, offset);
    /* Rounding may leave the foot just short of an end that is as near. */
    Vector end = offset > 0 ? b : a;
    return squared_distance(end, from) <= squared_distance(foot, from) ? end : foot;
}
