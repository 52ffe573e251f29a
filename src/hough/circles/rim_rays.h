/* Rays from a circle's centre, each of which looks for an edge where it crosses the circle. */
#pragma once

#include "hough/edges/edges.h"

#define MAX_RAYS 384
#define RAY_COSINE 0.94F   /* the least cosine between an edge's gradient and the radius */
#define RAY_BEARINGS 12288 /* a looser and quicker test of that angle, in bearings */

/* A rim is a circular edge with one side lighter. It is in the pixels of the whole picture. */
typedef struct Rim {
    Vec2f centre;
    float radius;
    float reach;    /* how far from it edges are sought; once fitted, its tolerance */
    float coverage; /* the share of its circumference that has an edge */
    float score;
    uint32_t sectors; /* a bit for each direction in which its edge was found */
    int16_t level;    /* of the edges to fit */
    int16_t sign;     /* 1 if the outside is lighter, or -1 */
} Rim;

typedef struct RayHit {
    Vec2f direction; /* from the centre */
    float offset;    /* from the circle, outwards */
    int32_t bearing; /* outwards too, or -1 if there is no edge */
} RayHit;

/*
 * A ray steps along x or y, whichever it is nearer to. Each step looks at two pixels, so that the
 * ray cannot pass between those of a diagonal edge.
 */
typedef struct RayPath {
    int32_t along_x;
    float major; /* where it crosses the circle */
    float minor;
    float slope;
    int32_t first_step;
    int32_t last_step;
} RayPath;

PORTABLE RayPath path_of_ray(const Rim *rim, int32_t ray, int32_t rays)
{
    Vec2f direction = direction_of((float)ray / (float)rays);
    int32_t along_x = fabsf(direction.x) >= fabsf(direction.y);
    Vec2f on = {rim->centre.x + rim->radius * direction.x,
                rim->centre.y + rim->radius * direction.y};
    float major = along_x ? on.x : on.y;
    float reach = rim->reach * GREATER(fabsf(direction.x), fabsf(direction.y)) + 0.5F;
    RayPath path = {along_x,
                    major,
                    along_x ? on.y : on.x,
                    (along_x ? direction.y : direction.x) / (along_x ? direction.x : direction.y),
                    (int32_t)ceilf(major - reach),
                    (int32_t)floorf(major + reach)};
    return path;
}

/* The other coordinate of the first of a step's pixels. */
PORTABLE int32_t minor_at_step(RayPath path, int32_t step)
{
    return (int32_t)floorf(path.minor + ((float)step - path.major) * path.slope);
}

PORTABLE uint16_t outward_bearing(const Rim *rim, EdgePoint point)
{
    return (uint16_t)(point.bearing + (rim->sign < 0 ? 32768 : 0));
}

/* For so few rays, floats give the same quotient as integers, and can be vectorized. */
PORTABLE int32_t min_bearing_of(int32_t ray, int32_t rays)
{
    return (int32_t)((float)ray * 65536 / (float)rays) - RAY_BEARINGS / 2;
}

PORTABLE bool is_roughly_along(int32_t bearing, int32_t min_bearing)
{
    return (uint16_t)(bearing - min_bearing) <= RAY_BEARINGS;
}

PORTABLE bool faces_centre(Vec2f from, float distance, int32_t bearing)
{
    return dot(from, direction_of((float)bearing / 65536)) > RAY_COSINE * distance;
}

PORTABLE RayHit hit_at(const Rim *rim, Vec2f from, float distance, int32_t bearing)
{
    RayHit hit = {{from.x / distance, from.y / distance}, distance - rim->radius, bearing};
    return hit;
}

/* Finds the nearest edge point that faces the rim's way. Of equally near ones, the first wins. */
PORTABLE RayHit cast_ray(const EdgeMap *map, const Rim *rim, int32_t ray, int32_t rays)
{
    RayPath path = path_of_ray(rim, ray, rays);
    int32_t min_bearing = min_bearing_of(ray, rays);
    RayHit hit = {{0, 0}, rim->reach, -1};
    for (int32_t a = path.first_step; a <= path.last_step; a++) {
        int32_t first = minor_at_step(path, a);
        for (int32_t b = first; b <= first + 1; b++) {
            int32_t edge = edge_at(map, path.along_x ? a : b, path.along_x ? b : a);
            if (edge < 0)
                continue;
            EdgePoint point = map->points[edge];
            uint16_t bearing = outward_bearing(rim, point);
            if (!is_roughly_along(bearing, min_bearing))
                continue;
            Vec2f from = {point.place.x - rim->centre.x, point.place.y - rim->centre.y};
            float distance = sqrtf(dot(from, from));
            if (fabsf(distance - rim->radius) < fabsf(hit.offset) &&
                faces_centre(from, distance, bearing))
                hit = hit_at(rim, from, distance, bearing);
        }
    }
    return hit;
}

/* Gives what cast_ray does for every ray, with few branches. A miss has only its bearing set. */
void cpu_cast_rays(const EdgeMap *map, const Rim *rim, int32_t rays, RayHit *hits);

/* A GPU's thread casts each ray when it needs it. The CPU casts all of them beforehand. */
#ifdef __CUDACC__
typedef struct RayCaster {
    const EdgeMap *map;
    const Rim *rim;
    int32_t rays;
} RayCaster;

PORTABLE void start_casting(RayCaster *caster, const EdgeMap *map, const Rim *rim, uint32_t rays)
{
    *caster = {map, rim, (int32_t)rays};
}

PORTABLE RayHit hit_of_ray(const RayCaster *caster, uint32_t ray)
{
    return cast_ray(caster->map, caster->rim, (int32_t)ray, caster->rays);
}
#else
typedef struct RayCaster {
    RayHit hits[MAX_RAYS];
} RayCaster;

PORTABLE void start_casting(RayCaster *caster, const EdgeMap *map, const Rim *rim, uint32_t rays)
{
    cpu_cast_rays(map, rim, (int32_t)rays, caster->hits);
}

PORTABLE RayHit hit_of_ray(const RayCaster *caster, uint32_t ray)
{
    return caster->hits[ray];
}
#endif
