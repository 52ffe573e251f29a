/* A straight line or a circle, so that one search serves both. */
#pragma once

#include "hough/points/marks.h"

#define LENGTH_PER_WIDTH 9 /* at least, or some marks are a clump and have no direction */
#define FLANK_WIDTHS 8     /* where the background is measured; wider flanks meet more curves */

/*
 * With a radius of 0 it is the line along the axis. Otherwise it is the circle around the axis's
 * centre, and positions on it are lengths of arc from where the axis's direction points.
 */
typedef struct Curve {
    Axis axis;
    double radius;
} Curve;

PORTABLE bool is_circular(const Curve *curve)
{
    return curve->radius > 0;
}

/* How many points it takes to fix the curve. */
PORTABLE uint32_t freedoms_of(const Curve *curve)
{
    return is_circular(curve) ? CIRCLE_FREEDOMS : 2;
}

/* The signed distance. */
PORTABLE double offset_from(const Curve *curve, Vec2d place)
{
    return is_circular(curve) ? distance_of(place, curve->axis.centre) - curve->radius
                              : across_axis(&curve->axis, place);
}

PORTABLE bool faces(const Curve *curve, const Mark *mark)
{
    if (!has_normal(mark))
        return true;
    Vec2d way =
        is_circular(curve) ? planar_minus(mark->at, curve->axis.centre) : axis_normal(&curve->axis);
    double product = planar_dot(way, widened(mark->normal));
    return product * product >= NORMALS_AGREE * planar_dot(way, way);
}

static inline double position_on(const Curve *curve, Vec2d place)
{
    double along = along_axis(&curve->axis, place);
    if (!is_circular(curve))
        return along;
    int16_t bearing = (int16_t)bearing_of((float)along, (float)-across_axis(&curve->axis, place));
    return curve->radius * bearing * (RADIANS_PER_TURN / BEARINGS_PER_TURN);
}

static inline Vec2d place_on(const Curve *curve, double position)
{
    double radius = curve->radius;
    Vec2d local = is_circular(curve)
                      ? planar(radius * cos(position / radius), radius * sin(position / radius))
                      : planar(position, 0);
    return planar_plus(curve->axis.centre, planar_times(local, curve->axis.direction));
}

/* It points the way that positions rise, so a circle's centre is on its left. */
static inline Axis tangent_of(const Curve *curve, double position)
{
    Vec2d place = place_on(curve, position);
    Vec2d out = planar_minus(place, curve->axis.centre);
    Axis tangent = {place, is_circular(curve) ? planar_unit(planar(-out.y, out.x))
                                              : curve->axis.direction};
    return tangent;
}
