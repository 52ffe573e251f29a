/*
 * From a peak of the vote to a rim: a circle that is fitted to the edges, with its evidence.
 *
 * Least squares moves the circle onto what its rays hit, while their reach narrows to the
 * tolerance. The last rays are the evidence, which claims.c weighs.
 */
#pragma once

#include "hough/circles/rim_rays.h"

/*
 * How far from a circle its edge may lie. The share of its radius lets in an object that is seen 30
 * degrees aslant, and a small circle's edge is no more exact than a share of its blur's width. An
 * unevenness that is beyond a fit's reach is followed on a coarser level.
 */
#define TOLERANCE_PER_RADIUS 0.08F
#define TOLERANCE_PER_WIDTH 0.65F

/* The places that each ray looks at inside a rim, and outside. They give a share to 4%. */
#define SURVEY_PLACES 3

/* Noise turns the gradient along a straight edge by up to 9 degrees. This is the tangent. */
#define STRAIGHT_TURN 0.155F

/* Sets of rays. The last three are among the first. */
enum {
    HIT,
    REVERSED, /* on an edge of the other sign; these are the fewer */
    STRONG,   /* with at least half of the hits' mean strength */
    EXACT,    /* within half of the reach and of the tilt */
    RAY_SETS
};

/* It has no padding, so that its bytes can be compared. */
typedef struct Rim {
    Hoop hoop;
    int32_t rays;
    uint64_t sets[RAY_SETS];
    /* The share of the places that are as steep as any hit, and as a strong one. */
    float inside[2];
    float outside[2];
} Rim;

PORTABLE float tolerance_of(const Hoop *hoop)
{
    float least = TOLERANCE_PER_WIDTH * hoop->width;
    return LESSER(GREATER(TOLERANCE_PER_RADIUS * hoop->radius, least), SEARCH_REACH);
}

/* The stretches of a circle that can be told apart. Each is its blur's width at half height. */
PORTABLE float samples_of(const Hoop *hoop)
{
    return (float)RADIANS_PER_TURN * hoop->radius / (sqrtf(8 * (float)M_LN2) * hoop->width);
}

PORTABLE Hoop on_level(Hoop hoop, int32_t level)
{
    float zoom = (float)(1 << hoop.level) / (float)(1 << level);
    hoop.centre = magnified(hoop.centre, zoom);
    hoop.radius *= zoom;
    hoop.reach *= zoom;
    hoop.width *= zoom;
    hoop.scatter *= zoom;
    hoop.level = level;
    return hoop;
}

/* A hit's terms are 1, its ray's direction and its offset. Most sums are of products of two. */
enum { TERM_1, TERM_X, TERM_Y, TERM_D, TERMS };
enum { FIT_DD = TERMS * (TERMS + 1) / 2 - 1, FIT_STRENGTH, FIT_BEND, FIT_SUMS };

PORTABLE void sum_hits(const Rays *rays, int32_t count, int64_t *sums)
{
    int32_t parts[FIT_SUMS] = {0};
    FOR_EACH_IN_TEAM (ray, (uint32_t)count) {
        float weight = rays->merit[ray] > 0 ? FIXED_UNIT : 0;
        const float terms[TERMS] = {1, rays->x[ray], rays->y[ray], rays->offset[ray]};
        for (int i = 0, sum = 0; i < TERMS; i++)
            for (int j = i; j < TERMS; j++)
                parts[sum++] += (int32_t)(weight * terms[i] * terms[j]);
        parts[FIT_STRENGTH] += (int32_t)fabsf(rays->strength[ray]);
        parts[FIT_BEND] += (int32_t)rays->bend[ray];
    }
    for (int i = 0; i < FIT_SUMS; i++)
        sums[i] = parts[i];
    team_add(sums, FIT_SUMS);
}

/* The first term must not come after the second. */
PORTABLE double comoment(const int64_t *sums, int a, int b)
{
    int product = a * (2 * TERMS - 1 - a) / 2 + b;
    return (double)(sums[TERM_1] * sums[product] - sums[a] * sums[b]);
}

/* One step of least squares. Returns how far the circle moved, or -1 if it has too little edge. */
PORTABLE float refit_hoop(const Rays *rays, int32_t count, float least_share, Hoop *hoop)
{
    int64_t sums[FIT_SUMS];
    sum_hits(rays, count, sums);
    double xx = comoment(sums, TERM_X, TERM_X);
    double xy = comoment(sums, TERM_X, TERM_Y);
    double yy = comoment(sums, TERM_Y, TERM_Y);
    double xd = comoment(sums, TERM_X, TERM_D);
    double yd = comoment(sums, TERM_Y, TERM_D);
    double determinant = xx * yy - xy * xy;
    /* Hits on a short arc, or on two parallel lines, spread one way only and fix no centre. */
    double spread = least_share * (xx + yy);
    float hits = (float)sums[TERM_1] / FIXED_UNIT;
    if (hits < least_share * (float)count || determinant <= spread * spread)
        return -1;
    double dx = (xd * yy - yd * xy) / determinant;
    double dy = (yd * xx - xd * xy) / determinant;
    double dr = ((double)sums[TERM_D] - dx * (double)sums[TERM_X] - dy * (double)sums[TERM_Y]) /
                (double)sums[TERM_1];
    hoop->centre = moved(hoop->centre, 1, vec2f((float)dx, (float)dy));
    hoop->radius += (float)dr;
    hoop->width = sqrtf((float)sums[FIT_STRENGTH] / (float)GREATER(sums[FIT_BEND], 1));
    hoop->strength = (float)sums[FIT_STRENGTH] / hits;
    hoop->scatter = sqrtf(1 + ((float)sums[FIT_DD] / FIXED_UNIT - hits) / (float)count);
    float move = (float)(fabs(dx) + fabs(dy) + fabs(dr));
    return move + hoop->width < hoop->radius ? move : -1;
}

/*
 * Whether a line explains a hit better. Along a circle the gradient turns as the rays do. Along a
 * polygon's side it hardly turns, neither over half of the largest tilt nor over all of it.
 */
PORTABLE bool is_on_straight(const Rays *rays, int32_t count, int32_t ray)
{
    int32_t is_straight = 0;
    for (int32_t side = -1; side <= 1; side += 2) {
        int32_t runs = 1;
        for (int32_t halves = 1; halves <= 2; halves++) {
            int32_t other = (ray + side * halves * count / (2 * DIRECTIONS)) & (count - 1);
            float turn =
                (float)side * (rays->tilt[other] - rays->tilt[ray]) + (float)halves * MAX_TILT / 2;
            runs &= (rays->merit[other] > 0) & (fabsf(turn) < STRAIGHT_TURN);
        }
        is_straight |= runs;
    }
    return is_straight;
}

PORTABLE int64_t bit_if(bool is_set, uint32_t ray)
{
    return (int64_t)((uint64_t)is_set << ray);
}

/*
 * An outline shows no sides if its blur rounds them off, or if it is as round as its edge can be
 * placed. The rays that face a close neighbour miss, but do not make a disc less round.
 */
PORTABLE bool shows_sides(const Hoop *hoop, const Rays *rays, int32_t count)
{
    int64_t misses = 0;
    FOR_EACH_IN_TEAM (ray, (uint32_t)count)
        misses += rays->merit[ray] == 0;
    team_add(&misses, 1);
    float variance =
        hoop->scatter * hoop->scatter - LESSER((float)misses / (float)count, 2.0F / DIRECTIONS);
    return samples_of(hoop) * (float)(1 << hoop->level) > MIN_VOTES &&
           DEVIATIONS * DEVIATIONS * variance > EDGE_TOLERANCE * EDGE_TOLERANCE;
}

PORTABLE void classify_hits(const Rays *rays, Rim *rim)
{
    const Hoop hoop = rim->hoop;
    bool has_sides = shows_sides(&hoop, rays, rim->rays);
    int64_t *sets = (int64_t *)rim->sets;
    FOR_EACH_IN_TEAM (ray, (uint32_t)rim->rays) {
        if (rays->merit[ray] == 0 || (has_sides && is_on_straight(rays, rim->rays, (int32_t)ray)))
            continue;
        sets[HIT] |= bit_if(true, ray);
        sets[REVERSED] |= bit_if(rays->strength[ray] < 0, ray);
        sets[STRONG] |= bit_if(fabsf(rays->strength[ray]) >= hoop.strength / 2, ray);
        sets[EXACT] |= bit_if(fabsf(rays->offset[ray]) < hoop.reach / 2 &&
                                  fabsf(rays->tilt[ray]) < MAX_TILT / 2,
                              ray);
    }
    team_add(sets, RAY_SETS);
    if (2 * count_long_bits(sets[REVERSED]) > count_long_bits(sets[HIT])) {
        rim->hoop.sign = -hoop.sign;
        sets[REVERSED] ^= sets[HIT];
    }
}

/*
 * Samples the gradient from the rim to its centre, or with a `side` of 1 as far outwards. It leaves
 * out the rim's own blur. Neighbouring rays look at other depths, so that no ring is missed.
 * Beyond the picture it takes the border, which is as busy as the rest.
 */
PORTABLE void survey(GradientField field, Hoop hoop, int32_t rays, float side, float *shares)
{
    const float least[2] = {LESSER(faintest_hit(&field), hoop.strength / 2), hoop.strength / 2};
    float blur = 2 * hoop.width;
    int32_t counts[2] = {0};
    FOR_EACH_IN_TEAM (i, (uint32_t)rays * SURVEY_PLACES) {
        float depth = ((float)(i % (4 * SURVEY_PLACES)) + 0.5F) / (4 * SURVEY_PLACES);
        Vec2f at = along_ray(&hoop, ray_direction((int32_t)i, rays * SURVEY_PLACES),
                             side * (blur + depth * (hoop.radius - blur)));
        Vec2f gradient =
            gradient_of_pixel(&field, clamp_index((int32_t)floorf(at.x + 0.5F), field.width),
                              clamp_index((int32_t)floorf(at.y + 0.5F), field.height));
        for (int k = 0; k < 2; k++)
            counts[k] += (dot(gradient, gradient) >= least[k] * least[k]);
    }
    int64_t sums[2] = {counts[0], counts[1]};
    team_add(sums, 2);
    for (int k = 0; k < 2; k++)
        shares[k] = (float)sums[k] / (float)(rays * SURVEY_PLACES);
}

PORTABLE float share_of(const Rim *rim)
{
    return (float)count_long_bits(rim->sets[HIT]) / (float)rim->rays;
}

/* A rim without hits, if the circle loses its edge on the way. */
PORTABLE Rim fit_rim(const CentreVote *vote, Hoop hoop, Rays *rays)
{
    for (int step = 0;; step++) {
        /* The tolerance wavers with the fit. */
        bool is_tight = step > 0 && RIVAL_SHARE * hoop.reach < tolerance_of(&hoop);
        int32_t count = cast_rays(vote->edges.levels[hoop.level].field, hoop,
                                  is_tight ? SECTORS : SECTORS / 2, rays);
        float move = refit_hoop(rays, count, vote->least_share, &hoop);
        if (move < 0 || (is_tight && move < hoop.reach / 4) || step == MAX_FITS) {
            Rim rim = {hoop, count, {0}, {0}, {0}};
            if (move >= 0)
                classify_hits(rays, &rim);
            return rim;
        }
        hoop.reach = GREATER(hoop.reach / 2, tolerance_of(&hoop));
    }
}

/* A team takes one peak down the pyramid, as far as its edge stays sharp. */
PORTABLE void follow_peak(const CentreVote *vote, size_t index)
{
    TEAM_SHARED Rays rays;
    Rim rim = fit_rim(vote, vote->peaks[index], &rays);
    if (share_of(&rim) < vote->least_share)
        return;
    float least_share = RIVAL_SHARE * share_of(&rim);
    while (rim.hoop.level > 0) {
        Rim finer = fit_rim(vote, on_level(rim.hoop, rim.hoop.level - 1), &rays);
        if (share_of(&finer) < least_share)
            break;
        rim = finer;
    }
    survey(vote->edges.levels[rim.hoop.level].field, rim.hoop, rim.rays, -1, rim.inside);
    survey(vote->edges.levels[rim.hoop.level].field, rim.hoop, rim.rays, 1, rim.outside);
    if (leads_team())
        vote->rims[atomic_add32(&vote->tally->rims, 1)] = rim;
}

#define CIRCLE_PASSES(PASS)                                                                        \
    PASS(SPAN, list_voters, Patches, PIXELS_PER_TASK / PATCH_PIXELS, 1)                            \
    PASS(TEAM, vote_for_centres, CentreVote)                                                       \
    PASS(TEAM, follow_peak, CentreVote)
CIRCLE_PASSES(DECLARE_PASS)
