/*
 * Casts all the rays of a rim on the CPU.
 *
 * Whether a ray's pixel has an edge, and whether that edge faces the right way, are branches that
 * the CPU would mostly mispredict. So all the rays take each step together, and the tests give
 * bits.
 */
#include "engine/cpu.h"
#include "hough/circles/rim_rays.h"

#define RAYS_PER_WORD 64
#define MAX_RAY_EDGES (4 * MAX_RAYS)

/* Each field of the rays' paths by itself, so that loops over them are vectorized. */
typedef struct Paths {
    int32_t along_x[MAX_RAYS];
    float major[MAX_RAYS];
    float minor[MAX_RAYS];
    float slope[MAX_RAYS];
    int32_t first_step[MAX_RAYS];
    int32_t last_step[MAX_RAYS];
    int32_t min_bearing[MAX_RAYS];
} Paths;

/*
 * The edge pixels that rays met, in order along each ray. A pixel is its bit's number in the map.
 */
typedef struct RayEdges {
    uint32_t count;
    uint32_t pixels[MAX_RAY_EDGES];
    uint32_t rays[MAX_RAY_EDGES];
} RayEdges;

/* Returns the most steps that a ray has. */
PORTABLE int32_t plan_paths(Rim rim, int32_t rays, Paths *paths)
{
    int32_t steps = 0;
    for (int32_t ray = 0; ray < rays; ray++) {
        RayPath path = path_of_ray(&rim, ray, rays);
        paths->along_x[ray] = path.along_x;
        paths->major[ray] = path.major;
        paths->minor[ray] = path.minor;
        paths->slope[ray] = path.slope;
        paths->first_step[ray] = path.first_step;
        paths->last_step[ray] = path.last_step;
        paths->min_bearing[ray] = min_bearing_of(ray, rays);
        steps = GREATER(steps, path.last_step - path.first_step + 1);
    }
    return steps;
}

PORTABLE void take_step(EdgeMap map, const Paths *paths, int32_t rays, int32_t step, RayEdges *met)
{
    uint32_t pixels[2][MAX_RAYS];
    uint32_t masks[2][MAX_RAYS]; /* the pixel's bit in its word, or 0 if it does not count */
    for (int32_t ray = 0; ray < rays; ray++) {
        RayPath path = {.major = paths->major[ray], paths->minor[ray], paths->slope[ray]};
        int32_t a = paths->first_step[ray] + step;
        for (int32_t side = 0; side < 2; side++) {
            int32_t b = minor_at_step(path, a) + side;
            uint32_t x = paths->along_x[ray] ? a : b;
            uint32_t y = paths->along_x[ray] ? b : a;
            uint32_t counts = (a <= paths->last_step[ray]) & (x < (uint32_t)map.width) &
                              (y < (uint32_t)map.height);
            pixels[side][ray] = (y * map.words_per_row * WORD_PIXELS + x) & -counts;
            masks[side][ray] = counts << x % WORD_PIXELS;
        }
    }
    size_t count = met->count;
    for (int32_t side = 0; side < 2; side++)
        for (int32_t first = 0; first < rays; first += RAYS_PER_WORD) {
            uint64_t has_edge = 0;
            for (int32_t ray = LESSER(first + RAYS_PER_WORD, rays); ray-- > first;)
                has_edge = 2 * has_edge +
                           ((map.kept[pixels[side][ray] / WORD_PIXELS] & masks[side][ray]) != 0);
            for (; has_edge; has_edge &= has_edge - 1, count++) {
                met->rays[count] = first + __builtin_ctzll(has_edge);
                met->pixels[count] = pixels[side][first + __builtin_ctzll(has_edge)];
            }
        }
    met->count = count;
}

/* Replaces each ray's hit with any nearer edge in the list, and empties the list. */
PORTABLE void take_nearest(EdgeMap map, Rim rim, const Paths *paths, RayEdges *met, RayHit *hits)
{
    float xs[MAX_RAY_EDGES];
    float ys[MAX_RAY_EDGES];
    int32_t bearings[MAX_RAY_EDGES];
    int32_t min_bearings[MAX_RAY_EDGES];
    float distances[MAX_RAY_EDGES];
    size_t count = met->count;
    for (size_t i = 0; i < count; i++) {
        uint32_t pixel = met->pixels[i];
        EdgePoint point = map.points[ridge_of_bit(&map, pixel / WORD_PIXELS, pixel % WORD_PIXELS)];
        xs[i] = point.place.x - rim.centre.x;
        ys[i] = point.place.y - rim.centre.y;
        bearings[i] = outward_bearing(&rim, point);
        min_bearings[i] = paths->min_bearing[met->rays[i]];
        distances[i] = sqrtf(xs[i] * xs[i] + ys[i] * ys[i]);
    }
    RayHit found[MAX_RAY_EDGES];
    for (size_t i = 0; i < count; i++) {
        Vec2f from = {xs[i], ys[i]};
        RayHit hit = hit_at(&rim, from, distances[i], bearings[i]);
        int32_t is_along = is_roughly_along(bearings[i], min_bearings[i]);
        int32_t suits = is_along & faces_centre(from, distances[i], bearings[i]);
        found[i].direction.x = hit.direction.x;
        found[i].direction.y = hit.direction.y;
        found[i].offset = suits ? hit.offset : INFINITY;
        found[i].bearing = hit.bearing;
    }
    for (size_t i = 0; i < count; i++) {
        RayHit *both[2] = {&hits[met->rays[i]], &found[i]};
        *both[0] = *both[fabsf(both[1]->offset) < fabsf(both[0]->offset)];
    }
    met->count = 0;
}

static VECTORIZED void cast_together(const EdgeMap *map, const Rim *rim, int32_t rays, RayHit *hits)
{
    for (int32_t ray = 0; ray < rays; ray++)
        hits[ray] = (RayHit){.offset = rim->reach, .bearing = -1};
    Paths paths;
    RayEdges met;
    met.count = 0;
    for (int32_t step = 0, steps = plan_paths(*rim, rays, &paths); step < steps; step++) {
        take_step(*map, &paths, rays, step, &met);
        if (step + 1 == steps || met.count + 2 * rays > MAX_RAY_EDGES)
            take_nearest(*map, *rim, &paths, &met, hits);
    }
}

void cpu_cast_rays(const EdgeMap *map, const Rim *rim, int32_t rays, RayHit *hits)
{
    cast_together(map, rim, rays, hits);
}
