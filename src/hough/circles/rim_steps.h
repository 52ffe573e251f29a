/*
 * From a peak of the vote to a rim: a circle that is fitted to the edges, with its evidence.
 *
 * Least squares moves the circle onto what its rays hit, while their reach narrows to the
 * tolerance. The last rays are the evidence, which claims.c weighs.
 */
#pragma once

#include "engine/pass.h"
#include "hough/circles/rim_rays.h"

/*
 * How far from a circle its edge may lie. The share of its radius lets in an object that is seen 30
 * degrees aslant, and a small circle's edge is no more exact than a share of its blur's width. The
 * most is in a level's pixels: a larger unevenness is followed on a coarser level.
 */
#define TOLERANCE_PER_RADIUS 0.08F
#define TOLERANCE_PER_WIDTH 0.65F
#define MAX_TOLERANCE 3.0F

#define FIT_STEPS 6      /* enough for the reach to halve from the largest cell */
#define FIT_UNIT 4096.0F /* sums are in fixed point, so that their order cannot change them */
#define FINER_SHARE 0.9F /* a rim that loses more hits on a finer level is blurred or uneven */

/* The places that each ray looks at inside a rim, and as many outside it. */
#define SURVEY_PLACES 3

/* The blur rounds off the sides of any outline whose radius is under so many of its widths. */
#define ROUNDED_WIDTHS 3.3F

/* Nor has an outline sides if it is as round as whole pixels can draw it: within 1 / sqrt(12). */
#define PIXEL_SCATTER 0.29F

/* The rays that a close neighbour makes miss. They do not make a disc less round. */
#define SHARE_AT_NEIGHBOUR 0.125F

/* Noise turns the gradient along a straight edge by up to 9 degrees. This is the tangent. */
#define STRAIGHT_TURN 0.155F

/* Each word has a bit for each ray. It has no padding, so that its bytes can be compared. */
typedef struct Rim {
    Hoop hoop;
    int32_t rays;
    uint64_t hits;
    uint64_t reversed; /* hits on an edge of the other sign, which are the fewer */
    uint64_t strong;   /* hits with at least half of their mean strength */
    uint64_t exact;    /* hits within half of the reach and of the tilt */
    /* The share of the places that are as steep as any hit, and as a strong one. */
    float inside[2];
    float outside[2];
} Rim;

typedef struct RimFit {
    CentreVote vote;
    Rim *rims;             /* in any order, with room for one from each peak */
    uint32_t earlier_rims; /* that the tally has counted already */
} RimFit;

PORTABLE int32_t count_rays(uint64_t bits)
{
    return count_bits((uint32_t)bits) + count_bits((uint32_t)(bits >> 32));
}

PORTABLE float tolerance_of(const Hoop *hoop)
{
    float least = TOLERANCE_PER_WIDTH * hoop->width;
    return LESSER(GREATER(TOLERANCE_PER_RADIUS * hoop->radius, least), MAX_TOLERANCE);
}

PORTABLE Hoop on_level(Hoop hoop, int32_t level)
{
    float zoom = (float)(1 << hoop.level) / (float)(1 << level);
    hoop.centre.x = (hoop.centre.x + 0.5F) * zoom - 0.5F;
    hoop.centre.y = (hoop.centre.y + 0.5F) * zoom - 0.5F;
    hoop.radius *= zoom;
    hoop.reach *= zoom;
    hoop.width *= zoom;
    hoop.scatter *= zoom;
    hoop.level = level;
    return hoop;
}

/* Sums of a ray's direction (x, y) and its hit's offset d, in FIT_UNIT, and then others. */
enum {
    FIT_1,
    FIT_X,
    FIT_Y,
    FIT_D,
    FIT_XX,
    FIT_XY,
    FIT_YY,
    FIT_XD,
    FIT_YD,
    FIT_DD,
    FIT_STRENGTH,
    FIT_BEND,
    FIT_SUMS
};

PORTABLE void sum_hits(const Rays *rays, int32_t count, int64_t *sums)
{
    int32_t parts[FIT_SUMS] = {0};
    FOR_EACH_IN_TEAM (ray, (uint32_t)count) {
        float x = rays->x[ray];
        float y = rays->y[ray];
        float d = rays->offset[ray];
        float weight = rays->merit[ray] > 0 ? FIT_UNIT : 0;
        const float terms[FIT_STRENGTH] = {1, x, y, d, x * x, x * y, y * y, x * d, y * d, d * d};
        for (int i = 0; i < FIT_STRENGTH; i++)
            parts[i] += (int32_t)(weight * terms[i]);
        parts[FIT_STRENGTH] += (int32_t)fabsf(rays->strength[ray]);
        parts[FIT_BEND] += (int32_t)rays->bend[ray];
    }
    for (int i = 0; i < FIT_SUMS; i++)
        sums[i] = parts[i];
    team_add(sums, FIT_SUMS);
}

PORTABLE double comoment(const int64_t *sums, int a, int b, int product)
{
    return (double)(sums[FIT_1] * sums[product] - sums[a] * sums[b]);
}

/* One step of least squares. Returns how far the circle moved, or -1 if it has too little edge. */
PORTABLE float refit_hoop(const Rays *rays, int32_t count, float least_share, Hoop *hoop)
{
    int64_t sums[FIT_SUMS];
    sum_hits(rays, count, sums);
    double xx = comoment(sums, FIT_X, FIT_X, FIT_XX);
    double xy = comoment(sums, FIT_X, FIT_Y, FIT_XY);
    double yy = comoment(sums, FIT_Y, FIT_Y, FIT_YY);
    double xd = comoment(sums, FIT_X, FIT_D, FIT_XD);
    double yd = comoment(sums, FIT_Y, FIT_D, FIT_YD);
    double determinant = xx * yy - xy * xy;
    /* Hits on a short arc, or on two parallel lines, spread one way only and fix no centre. */
    double spread = least_share * (xx + yy);
    float hits = (float)sums[FIT_1] / FIT_UNIT;
    if (hits < least_share * (float)count || determinant <= spread * spread)
        return -1;
    double dx = (xd * yy - yd * xy) / determinant;
    double dy = (yd * xx - xd * xy) / determinant;
    double dr = ((double)sums[FIT_D] - dx * (double)sums[FIT_X] - dy * (double)sums[FIT_Y]) /
                (double)sums[FIT_1];
    hoop->centre.x += (float)dx;
    hoop->centre.y += (float)dy;
    hoop->radius += (float)dr;
    hoop->width = sqrtf((float)sums[FIT_STRENGTH] / (float)GREATER(sums[FIT_BEND], 1));
    hoop->strength = (float)sums[FIT_STRENGTH] / hits;
    hoop->scatter = sqrtf(1 + ((float)sums[FIT_DD] / FIT_UNIT - hits) / (float)count);
    float moved = (float)(fabs(dx) + fabs(dy) + fabs(dr));
    return moved + hoop->width < hoop->radius ? moved : -1;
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
            int32_t other = (ray + side * halves * count / (2 * TILTS_PER_TURN)) & (count - 1);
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

enum { RAYS_HIT, RAYS_REVERSED, RAYS_STRONG, RAYS_EXACT, RAY_SETS };

PORTABLE Rim rim_of(Hoop hoop, const Rays *rays, int32_t count)
{
    int64_t misses = 0;
    FOR_EACH_IN_TEAM (ray, (uint32_t)count)
        misses += rays->merit[ray] == 0;
    team_add(&misses, 1);
    float variance =
        hoop.scatter * hoop.scatter - LESSER((float)misses / (float)count, SHARE_AT_NEIGHBOUR);
    bool shows_sides = on_level(hoop, 0).radius > ROUNDED_WIDTHS * hoop.width &&
                       variance > PIXEL_SCATTER * PIXEL_SCATTER;
    int64_t sets[RAY_SETS] = {0};
    FOR_EACH_IN_TEAM (ray, (uint32_t)count) {
        if (rays->merit[ray] == 0 || (shows_sides && is_on_straight(rays, count, (int32_t)ray)))
            continue;
        sets[RAYS_HIT] |= bit_if(true, ray);
        sets[RAYS_REVERSED] |= bit_if(rays->strength[ray] < 0, ray);
        sets[RAYS_STRONG] |= bit_if(fabsf(rays->strength[ray]) >= hoop.strength / 2, ray);
        sets[RAYS_EXACT] |= bit_if(fabsf(rays->offset[ray]) < hoop.reach / 2 &&
                                       fabsf(rays->tilt[ray]) < MAX_TILT / 2,
                                   ray);
    }
    team_add(sets, RAY_SETS);
    if (2 * count_rays(sets[RAYS_REVERSED]) > count_rays(sets[RAYS_HIT])) {
        hoop.sign = -hoop.sign;
        sets[RAYS_REVERSED] ^= sets[RAYS_HIT];
    }
    Rim rim = {hoop,
               count,
               (uint64_t)sets[RAYS_HIT],
               (uint64_t)sets[RAYS_REVERSED],
               (uint64_t)sets[RAYS_STRONG],
               (uint64_t)sets[RAYS_EXACT],
               {0},
               {0}};
    return rim;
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
    return (float)count_rays(rim->hits) / (float)rim->rays;
}

/* A rim without hits, if the circle loses its edge on the way. */
PORTABLE Rim fit_rim(const CentreVote *vote, Hoop hoop, Rays *rays)
{
    for (int step = 0;; step++) {
        /* The tolerance wavers with the fit, by less than a tenth. */
        bool is_tight = step > 0 && hoop.reach < 1.1F * tolerance_of(&hoop);
        int32_t count = cast_rays(vote->edges.levels[hoop.level].field, hoop,
                                  is_tight ? MAX_RAYS : MAX_RAYS / 2, rays);
        float moved = refit_hoop(rays, count, vote->least_share, &hoop);
        if (moved < 0) {
            Rim none = {hoop, count, 0, 0, 0, 0, {0}, {0}};
            return none;
        }
        if ((is_tight && moved < hoop.reach / 4) || step == FIT_STEPS)
            return rim_of(hoop, rays, count);
        hoop.reach = GREATER(hoop.reach / 2, tolerance_of(&hoop));
    }
}

/* A team takes one peak down the pyramid, as far as its edge stays sharp. */
PORTABLE void follow_peak(const RimFit *fit, size_t index)
{
    TEAM_SHARED Rays rays;
    const CentreVote *vote = &fit->vote;
    Rim rim = fit_rim(vote, vote->peaks[index], &rays);
    if (share_of(&rim) < vote->least_share)
        return;
    float least_share = FINER_SHARE * share_of(&rim);
    while (rim.hoop.level > 0) {
        Rim finer = fit_rim(vote, on_level(rim.hoop, rim.hoop.level - 1), &rays);
        if (share_of(&finer) < least_share)
            break;
        rim = finer;
    }
    survey(vote->edges.levels[rim.hoop.level].field, rim.hoop, rim.rays, -1, rim.inside);
    survey(vote->edges.levels[rim.hoop.level].field, rim.hoop, rim.rays, 1, rim.outside);
    if (leads_team())
        fit->rims[atomic_add32(&vote->edges.tally->rims, 1) - fit->earlier_rims] = rim;
}

#define CIRCLE_PASSES(PASS)                                                                        \
    PASS(SPAN, list_voters, Patches, PIXELS_PER_TASK / PATCH_PIXELS, 1)                            \
    PASS(TEAM, vote_for_centres, CentreVote)                                                       \
    PASS(TEAM, follow_peak, RimFit)
CIRCLE_PASSES(DECLARE_PASS)
