/*
 * Whether a ray's pixel has an edge, and whether that edge suits, are guesses that the CPU mostly
 * gets wrong. So all the rays take each step together, and the tests give bits and not branches.
 */
#include "engine/cpu.h"
#include "hough/circles/rim_rays.h"

#define RAYS_PER_WORD 64
#define MOST_SIGHTINGS (4 * MOST_RAYS)

/* Each field of the rays' paths by itself, so that loops over them are vectorized. */
typedef struct Paths {
    int32_t is_wide[MOST_RAYS];
    float major[MOST_RAYS];
    float minor[MOST_RAYS];
    float slope[MOST_RAYS];
    int32_t first_step[MOST_RAYS];
    int32_t last_step[MOST_RAYS];
    int32_t least_bearing[MOST_RAYS];
} Paths;

/* Edges on the paths, in each ray's order. A pixel is the number of its bit in the map. */
typedef struct Sightings {
    uint32_t count;
    uint32_t pixels[MOST_SIGHTINGS];
    uint32_t rays[MOST_SIGHTINGS];
} Sightings;

/* Returns the most steps that a ray has. */
PORTABLE int32_t lay_paths(Rim rim, int32_t rays, Paths *paths)
{
    int32_t steps = 0;
    for (int32_t ray = 0; ray < rays; ray++) {
        RayPath path = path_of_ray(&rim, ray, rays);
        paths->is_wide[ray] = path.is_wide;
        paths->major[ray] = path.major;
        paths->minor[ray] = path.minor;
        paths->slope[ray] = path.slope;
        paths->first_step[ray] = path.first_step;
        paths->last_step[ray] = path.last_step;
        paths->least_bearing[ray] = least_bearing_of(ray, rays);
        steps = GREATER(steps, path.last_step - path.first_step + 1);
    }
    return steps;
}

PORTABLE void take_step(EdgeMap map, const Paths *paths, int32_t rays, int32_t step,
                        Sightings *seen)
{
    uint32_t pixels[2][MOST_RAYS];
    uint32_t masks[2][MOST_RAYS]; /* the pixel's bit in its word, or 0 if it does not count */
    for (int32_t ray = 0; ray < rays; ray++) {
        RayPath path = {.major = paths->major[ray], paths->minor[ray], paths->slope[ray]};
        int32_t a = paths->first_step[ray] + step;
        for (int32_t side = 0; side < 2; side++) {
            int32_t b = beside_step(path, a) + side;
            uint32_t x = paths->is_wide[ray] ? a : b;
            uint32_t y = paths->is_wide[ray] ? b : a;
            uint32_t counts = (a <= paths->last_step[ray]) & (x < (uint32_t)map.width) &
                              (y < (uint32_t)map.height);
            pixels[side][ray] = (y * map.words_per_row * WORD_PIXELS + x) & -counts;
            masks[side][ray] = counts << x % WORD_PIXELS;
        }
    }
    size_t count = seen->count;
    for (int32_t side = 0; side < 2; side++)
        for (int32_t first = 0; first < rays; first += RAYS_PER_WORD) {
            uint64_t has_edge = 0;
            for (int32_t ray = LESSER(first + RAYS_PER_WORD, rays); ray-- > first;)
                has_edge = 2 * has_edge +
                           ((map.kept[pixels[side][ray] / WORD_PIXELS] & masks[side][ray]) != 0);
            for (; has_edge; has_edge &= has_edge - 1, count++) {
                seen->rays[count] = first + __builtin_ctzll(has_edge);
                seen->pixels[count] = pixels[side][first + __builtin_ctzll(has_edge)];
            }
        }
    seen->count = count;
}

/* Gives each ray the edge that is nearer than its own. It empties the list. */
PORTABLE void take_nearest(EdgeMap map, Rim rim, const Paths *paths, Sightings *seen, RayHit *hits)
{
    float xs[MOST_SIGHTINGS];
    float ys[MOST_SIGHTINGS];
    int32_t bearings[MOST_SIGHTINGS];
    int32_t least_bearings[MOST_SIGHTINGS];
    float distances[MOST_SIGHTINGS];
    size_t count = seen->count;
    for (size_t i = 0; i < count; i++) {
        uint32_t pixel = seen->pixels[i];
        EdgePoint point = map.points[ridge_of_bit(&map, pixel / WORD_PIXELS, pixel % WORD_PIXELS)];
        xs[i] = point.place.x - rim.centre.x;
        ys[i] = point.place.y - rim.centre.y;
        bearings[i] = outward_bearing(&rim, point);
        least_bearings[i] = paths->least_bearing[seen->rays[i]];
        distances[i] = sqrtf(xs[i] * xs[i] + ys[i] * ys[i]);
    }
    RayHit found[MOST_SIGHTINGS];
    for (size_t i = 0; i < count; i++) {
        Vector from = {xs[i], ys[i]};
        RayHit hit = hit_at(&rim, from, distances[i], bearings[i]);
        int32_t is_along = is_roughly_along(bearings[i], least_bearings[i]);
        int32_t suits = is_along & faces_centre(from, distances[i], bearings[i]);
        found[i].way.x = hit.way.x;
        found[i].way.y = hit.way.y;
        found[i].offset = suits ? hit.offset : INFINITY;
        found[i].bearing = hit.bearing;
    }
    for (size_t i = 0; i < count; i++) {
        RayHit *both[2] = {&hits[seen->rays[i]], &found[i]};
        *both[0] = *both[fabsf(both[1]->offset) < fabsf(both[0]->offset)];
    }
    seen->count = 0;
}

static VECTORIZED void cast_together(const EdgeMap *map, const Rim *rim, int32_t rays, RayHit *hits)
{
    for (int32_t ray = 0; ray < rays; ray++)
        hits[ray] = (RayHit){.offset = rim->reach, .bearing = -1};
    Paths paths;
    Sightings seen;
    seen.count = 0;
    for (int32_t step = 0, steps = lay_paths(*rim, rays, &paths); step < steps; step++) {
        take_step(*map, &paths, rays, step, &seen);
        if (step + 1 == steps || seen.count + 2 * rays > MOST_SIGHTINGS)
            take_nearest(*map, *rim, &paths, &seen, hits);
    }
}

void cpu_cast_rays(const EdgeMap *map, const Rim *rim, int32_t rays, RayHit *hits)
{
    cast_together(map, rim, rays, hits);
}
