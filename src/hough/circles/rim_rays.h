/* Rays from a circle's centre, each of which looks for an edge where it crosses the circle. */
#pragma once

#include "hough/edges/edges.h"

BEGIN_C_LINKAGE

#define MOST_RAYS 384
#define RAY_COSINE 0.94F   /* of the angle between a circle's gradient and its radius */
#define RAY_BEARINGS 12288 /* a looser and quicker test of the same */

/* A circle with one side lighter, in the pixels of the picture. */
typedef struct Rim {
    Vector centre;
    float radius;
    float reach; /* how far off it may be; once fitted, its tolerance */
    float share; /* of its circumference that has an edge */
    float score;
    uint32_t sectors; /* a bit for each direction in which its edge was found */
    int16_t level;    /* of the edges to fit */
    int16_t sign;     /* 1 if the outside is lighter, or -1 */
} Rim;

typedef struct RayHit {
    Vector way;      /* from the centre */
    float offset;    /* from the circle, outwards */
    int32_t bearing; /* outwards too, or -1 if there is no edge */
} RayHit;

/* Steps go along the axis that the ray is nearer to. Each has two pixels, so none slips through. */
typedef struct RayPath {
    int32_t is_wide;
    float major; /* where it crosses the circle */
    float minor;
    float slope;
    int32_t first_step;
    int32_t last_step;
} RayPath;

PORTABLE RayPath path_of_ray(const Rim *rim, int32_t ray, int32_t rays)
{
    Vector way = direction_of((float)ray / (float)rays);
    int32_t is_wide = fabsf(way.x) >= fabsf(way.y);
    Vector on = {rim->centre.x + rim->radius * way.x, rim->centre.y + rim->radius * way.y};
    float major = is_wide ? on.x : on.y;
    float reach = rim->reach * GREATER(fabsf(way.x), fabsf(way.y)) + 0.5F;
    RayPath path = {is_wide,
                    major,
                    is_wide ? on.y : on.x,
                    (is_wide ? way.y : way.x) / (is_wide ? way.x : way.y),
                    (int32_t)ceilf(major - reach),
                    (int32_t)floorf(major + reach)};
    return path;
}

/* The other coordinate of the first of a step's pixels. */
PORTABLE int32_t beside_step(RayPath path, int32_t step)
{
    return (int32_t)floorf(path.minor + ((float)step - path.major) * path.slope);
}

PORTABLE uint16_t outward_bearing(const Rim *rim, EdgePoint point)
{
    return (uint16_t)(point.bearing + (rim->sign < 0 ? 32768 : 0));
}

/* For so few rays, floats give the same quotient as integers, and can be vectorized. */
PORTABLE int32_t least_bearing_of(int32_t ray, int32_t rays)
{
    return (int32_t)((float)ray * 65536 / (float)rays) - RAY_BEARINGS / 2;
}

PORTABLE bool is_roughly_along(int32_t bearing, int32_t least_bearing)
{
    return (uint16_t)(bearing - least_bearing) <= RAY_BEARINGS;
}

PORTABLE bool faces_centre(Vector from, float distance, int32_t bearing)
{
    return dot(from, direction_of((float)bearing / 65536)) > RAY_COSINE * distance;
}

PORTABLE RayHit hit_at(const Rim *rim, Vector from, float distance, int32_t bearing)
{
    RayHit hit = {{from.x / distance, from.y / distance}, distance - rim->radius, bearing};
    return hit;
}

/* The nearest edge of the rim's kind, or the first of several. */
PORTABLE RayHit cast_ray(const EdgeMap *map, const Rim *rim, int32_t ray, int32_t rays)
{
    RayPath path = path_of_ray(rim, ray, rays);
    int32_t least_bearing = least_bearing_of(ray, rays);
    RayHit hit = {{0, 0}, rim->reach, -1};
    for (int32_t a = path.first_step; a <= path.last_step; a++) {
        int32_t first = beside_step(path, a);
        for (int32_t b = first; b <= first + 1; b++) {
            int32_t edge = edge_at(map, path.is_wide ? a : b, path.is_wide ? b : a);
            if (edge < 0)
                continue;
            EdgePoint point = map->points[edge];
            uint16_t bearing = outward_bearing(rim, point);
            if (!is_roughly_along(bearing, least_bearing))
                continue;
            Vector from = {point.place.x - rim->centre.x, point.place.y - rim->centre.y};
            float distance = sqrtf(dot(from, from));
            if (fabsf(distance - rim->radius) < fabsf(hit.offset) &&
                faces_centre(from, distance, bearing))
                hit = hit_at(rim, from, distance, bearing);
        }
    }
    return hit;
}

/* The same for all the rays, with few branches. A miss has only its bearing. */
void cpu_cast_rays(const EdgeMap *map, const Rim *rim, int32_t rays, RayHit *hits);

/* A GPU's thread casts its own rays, and the CPU all of them at once. */
#ifdef __CUDACC__
typedef struct Fan {
    const EdgeMap *map;
    const Rim *rim;
    int32_t rays;
} Fan;

PORTABLE void open_fan(Fan *fan, const EdgeMap *map, const Rim *rim, uint32_t rays)
{
    *fan = {map, rim, (int32_t)rays};
}

PORTABLE RayHit hit_in_fan(const Fan *fan, uint32_t ray)
{
    return cast_ray(fan->map, fan->rim, (int32_t)ray, fan->rays);
}
#else
typedef struct Fan {
    RayHit hits[MOST_RAYS];
} Fan;

PORTABLE void open_fan(Fan *fan, const EdgeMap *map, const Rim *rim, uint32_t rays)
{
    cpu_cast_rays(map, rim, (int32_t)rays, fan->hits);
}

PORTABLE RayHit hit_in_fan(const Fan *fan, uint32_t ray)
{
    return fan->hits[ray];
}
#endif

END_C_LINKAGE
