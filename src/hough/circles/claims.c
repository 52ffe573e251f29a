/*
 * How unlikely a rim is by chance (see significance.h).
 *
 * In the chance model, edges are as dense as they are around the rim, but lie anywhere and face any
 * way. A ray then hits with the probability that an edge is within its reach and faces along it.
 * Neighbouring rays see the same pixels, so the trials are not the rays but the stretches of the
 * circumference that the edge's blur can tell apart. A blob that the picture does not resolve has
 * only a few of them, however large it is and however round it looks.
 */
#include "hough/circles/claims.h"

#include "hough/significance.h"

/* A Gaussian blur's full width at half its height, in standard deviations. */
#define WIDTHS_PER_SAMPLE 2.35

/* The rim's own edge is among those around it: a row of pixels in one patch of every four. */
#define MIN_DENSITY (1.0 / (4 * PATCH_SIDE))

enum { ONLY_STRONG = 1, ONLY_EXACT = 2, ONLY_OWN_SIGN = 4 };

static double chance_of_hit(const Rim *rim, int test)
{
    double density = GREATER(rim->densities[test & ONLY_STRONG], MIN_DENSITY);
    double area = (test & ONLY_EXACT ? 1 : 2) * rim->hoop.reach;
    double tilts = (test & ONLY_EXACT ? 1 : 2) * (test & ONLY_OWN_SIGN ? 1 : 2);
    return density * area * tilts / TILTS_PER_TURN;
}

/* A tail's logarithm grows in step with the trials, so that of the rays serves for the samples. */
void claim_keep_hits(Claim *claim, uint64_t hits)
{
    const Rim *rim = claim->rim;
    claim->hits = hits;
    claim->surprise = 0;
    for (int test = 0; test < CLAIM_TESTS; test++) {
        uint64_t passed = hits & (test & ONLY_STRONG ? rim->strong : hits) &
                          (test & ONLY_EXACT ? rim->exact : hits) &
                          (test & ONLY_OWN_SIGN ? ~rim->reversed : hits);
        double tail = log_binomial_tail(rim->rays, count_rays(passed), chance_of_hit(rim, test));
        claim->surprise = GREATER(claim->surprise, -tail / rim->rays);
    }
}

Claim claim_of(const Rim *rim)
{
    double samples = RADIANS_PER_TURN * rim->hoop.radius / (WIDTHS_PER_SAMPLE * rim->hoop.width);
    Claim claim = {rim, on_level(rim->hoop, 0), .samples = samples};
    /* A circle that strays from one edge of a stroke to the other must come after both. */
    claim_keep_hits(&claim, rim->hits & ~rim->reversed);
    double of_one_sign = claim.surprise;
    if (rim->reversed)
        claim_keep_hits(&claim, rim->hits);
    claim.priority = (of_one_sign + claim.surprise) / claim.hoop.width;
    return claim;
}

double claim_evidence(const Claim *claim, double free_samples)
{
    return claim->surprise * LESSER(claim->samples - free_samples, claim->rim->rays);
}

double claim_score(const Claim *claim, double free_samples)
{
    int32_t seen = claim->rim->rays - count_rays(claim->hidden);
    double share = (double)count_rays(claim->hits) / seen;
    double chance = chance_of_hit(claim->rim, 0) + free_samples / claim->samples;
    return share > chance ? (share - chance) / (1 - chance) : 0;
}

static float offset_of(const Claim *claim, uint32_t ray)
{
    return (float)claim->rim->offsets[ray] * claim->hoop.reach / INT8_MAX;
}

static float sign_of(const Claim *claim, uint32_t ray)
{
    return (float)(claim->rim->reversed >> ray & 1 ? -claim->hoop.sign : claim->hoop.sign);
}

/* How far apart two edges must be for the blur to leave a gap between them. */
static float resolution_of(const Claim *a, const Claim *b)
{
    return 3 * GREATER(a->hoop.width, b->hoop.width);
}

uint64_t hits_shared(const Claim *claim, const Claim *other)
{
    const Hoop *own = &claim->hoop;
    const Hoop *their = &other->hoop;
    float near = resolution_of(claim, other) / 2;
    float apart = distance_between(own->centre, their->centre);
    float gap =
        GREATER(apart - own->radius - their->radius, fabsf(own->radius - their->radius) - apart);
    uint64_t shared = 0;
    for (uint64_t bits = claim->hits; gap < near + own->reach + their->reach && bits;
         bits &= bits - 1) {
        int32_t ray = __builtin_ctzll(bits);
        Vec2f way = ray_direction(ray, claim->rim->rays);
        Vec2f at = along_ray(own, way, offset_of(claim, ray));
        Vec2f from = {at.x - their->centre.x, at.y - their->centre.y};
        uint32_t bearings = BEARINGS_PER_TURN / other->rim->rays;
        uint32_t nearest = (uint16_t)(bearing_of(from.x, from.y) + bearings / 2) / bearings;
        float beside = sqrtf(dot(from, from)) - their->radius - offset_of(other, nearest);
        bool faces_alike = dot(from, way) * sign_of(claim, ray) * sign_of(other, nearest) > 0;
        shared |= bit_if(fabsf(beside) <= near && faces_alike, ray);
    }
    return shared;
}

/* The gap between several discs touches them too, but is under half as large. */
uint64_t rays_in_contact(const Claim *claim, const Claim *other)
{
    const Hoop *own = &claim->hoop;
    const Hoop *their = &other->hoop;
    float near = resolution_of(claim, other);
    float gap = distance_between(own->centre, their->centre) - own->radius - their->radius;
    if (fabsf(gap) > near || their->radius >= 2 * own->radius)
        return 0;
    uint64_t touching = 0;
    for (int32_t ray = 0; ray < claim->rim->rays; ray++) {
        Vec2f at = along_ray(own, ray_direction(ray, claim->rim->rays), 0);
        touching |= bit_if(distance_between(at, their->centre) <= their->radius + near, ray);
    }
    return touching;
}
