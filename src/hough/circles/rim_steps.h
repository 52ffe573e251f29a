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

#define FIT_STEPS 6       /* enough for the reach to halve from the largest cell */
#define FIT_UNIT 4096.0F  /* sums are in fixed point, so that their order cannot change them */
#define FINER_SHARE 0.85F /* a rim that loses more hits on a finer level is blurred or uneven */

/* The blur rounds off the sides of any outline whose radius is under so many of its widths. */
#define ROUNDED_WIDTHS 3.3F

/* Each word has a bit for each ray. It has no padding, so that its bytes can be compared. */
typedef struct Rim {
    Hoop hoop;
    uint64_t hits;
    uint64_t reversed; /* hits on an edge of the other sign, which are the fewer */
    uint64_t strong;   /* hits in about the class of their mean strength, or above it */
    uint64_t exact;    /* hits within half of the reach and of the tilt */
    int32_t rays;
    float strength;
    float densities[2];       /* of edges among the pixels around it: of all, and of the strong */
    int8_t offsets[MAX_RAYS]; /* of the hits, where INT8_MAX is the reach */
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
    hoop.level = (int16_t)level;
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
        const float terms[FIT_STRENGTH] = {1, x, y, d, x * x, x * y, y * y, x * d, y * d};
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
    if ((float)sums[FIT_1] / FIT_UNIT < least_share * (float)count ||
        determinant <= spread * spread)
        return -1;
    double dx = (xd * yy - yd * xy) / determinant;
    double dy = (yd * xx - xd * xy) / determinant;
    double dr = ((double)sums[FIT_D] - dx * (double)sums[FIT_X] - dy * (double)sums[FIT_Y]) /
                (double)sums[FIT_1];
    hoop->centre.x += (float)dx;
    hoop->centre.y += (float)dy;
    hoop->radius += (float)dr;
    hoop->width = sqrtf((float)sums[FIT_STRENGTH] / (float)GREATER(sums[FIT_BEND], 1));
    float moved = (float)(fabs(dx) + fabs(dy) + fabs(dr));
    return moved + hoop->width < hoop->radius ? moved : -1;
}

/*
 * Whether a line explains a hit better. Along a circle the gradient turns as the rays do. Along a
 * polygon's side it hardly turns, neither by half of the largest tilt nor by all of it.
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
            runs &= (rays->merit[other] > 0) & (fabsf(turn) < MAX_TILT / 4);
        }
        is_straight |= runs;
    }
    return is_straight;
}

PORTABLE int64_t bit_if(bool is_set, uint32_t ray)
{
    return (int64_t)((uint64_t)is_set << ray);
}

enum { RAYS_HIT, RAYS_REVERSED, RAYS_EXACT, RAYS_STRENGTH, RAY_SUMS };

PORTABLE void classify_hits(const Rays *rays, Rim *rim)
{
    Hoop *hoop = &rim->hoop;
    bool shows_sides = on_level(*hoop, 0).radius > ROUNDED_WIDTHS * hoop->width;
    int64_t sums[RAY_SUMS] = {0};
    FOR_EACH_IN_TEAM (ray, (uint32_t)rim->rays) {
        bool is_hit =
            rays->merit[ray] > 0 && !(shows_sides && is_on_straight(rays, rim->rays, (int32_t)ray));
        bool is_exact =
            fabsf(rays->offset[ray]) < hoop->reach / 2 && fabsf(rays->tilt[ray]) < MAX_TILT / 2;
        sums[RAYS_HIT] |= bit_if(is_hit, ray);
        sums[RAYS_REVERSED] |= bit_if(is_hit && rays->strength[ray] < 0, ray);
        sums[RAYS_EXACT] |= bit_if(is_exact, ray);
        sums[RAYS_STRENGTH] += is_hit ? (int32_t)fabsf(rays->strength[ray]) : 0;
    }
    team_add(sums, RAY_SUMS);
    rim->hits = sums[RAYS_HIT];
    rim->reversed = sums[RAYS_REVERSED];
    rim->exact = sums[RAYS_EXACT];
    rim->strength = (float)sums[RAYS_STRENGTH] / (float)GREATER(count_rays(rim->hits), 1);
    if (2 * count_rays(rim->reversed) > count_rays(rim->hits)) {
        hoop->sign = (int16_t)-hoop->sign;
        rim->reversed ^= rim->hits;
    }
}

/* What chance would give is read off the patch of each fourth ray, and those before and beyond. */
PORTABLE void survey_surroundings(const Patches *edges, const Rays *rays, Rim *rim)
{
    const Hoop *hoop = &rim->hoop;
    int32_t strong = floor_of_log2(rim->strength * (float)M_SQRT1_2);
    int64_t sums[3] = {0};
    FOR_EACH_IN_TEAM (ray, (uint32_t)rim->rays) {
        Vec2f way = {rays->x[ray], rays->y[ray]};
        Vec2f near = along_ray(hoop, way, (float)(((int32_t)ray % 4 - 1) * PATCH_SIDE));
        const Patch *patch = &edges->patches[patch_at(&edges->levels[hoop->level], near)];
        sums[0] += patch->stronger[0];
        sums[1] += patch->stronger[strong];
        sums[2] |= bit_if(fabsf(rays->strength[ray]) >= (float)(1 << strong), ray);
    }
    for (int32_t ray = 0; leads_team() && ray < rim->rays; ray++)
        rim->offsets[ray] = (int8_t)(rays->offset[ray] / hoop->reach * INT8_MAX);
    team_add(sums, 3);
    for (int i = 0; i < 2; i++)
        rim->densities[i] = (float)sums[i] / (float)(rim->rays * PATCH_PIXELS);
    rim->strong = sums[2];
}

PORTABLE float share_of(const Rim *rim)
{
    return (float)count_rays(rim->hits) / (float)rim->rays;
}

/* Leaves the rim as it is unless the circle ends with at least the share of hits. */
PORTABLE bool fit_rim(const CentreVote *vote, Hoop hoop, float least_share, Rays *rays, Rim *rim)
{
    int32_t count;
    for (int step = 0;; step++) {
        /* The tolerance wavers with the fit, by less than a tenth. */
        bool is_tight = step > 0 && hoop.reach < 1.1F * tolerance_of(&hoop);
        count = cast_rays(&vote->edges, hoop, is_tight ? MAX_RAYS : MAX_RAYS / 2, rays);
        float moved = refit_hoop(rays, count, vote->least_share, &hoop);
        if (moved < 0)
            return false;
        if ((is_tight && moved < hoop.reach / 4) || step == FIT_STEPS)
            break;
        hoop.reach = GREATER(hoop.reach / 2, tolerance_of(&hoop));
    }
    Rim fitted = {hoop, 0, 0, 0, 0, count, 0, {0, 0}, {0}};
    classify_hits(rays, &fitted);
    if (share_of(&fitted) < least_share)
        return false;
    survey_surroundings(&vote->edges, rays, &fitted);
    *rim = fitted;
    return true;
}

/* The pyramid's own blur makes any small shape round, so a level that shows it better decides. */
PORTABLE bool needs_finer_level(const CentreVote *vote, const Rim *rim)
{
    return rim->hoop.radius < 2 * FIRST_RADIUS &&
           rim->strength > 2 * (float)vote->edges.levels[rim->hoop.level - 1].field.floor;
}

/* A team takes one peak down the pyramid, as far as its edge stays sharp. */
PORTABLE void follow_peak(const RimFit *fit, size_t index)
{
    TEAM_SHARED Rays rays;
    const CentreVote *vote = &fit->vote;
    float least_share = vote->least_share / 2;
    Rim rim;
    if (!fit_rim(vote, vote->peaks[index], least_share, &rays, &rim))
        return;
    while (rim.hoop.level > 0) {
        bool needs_finer = needs_finer_level(vote, &rim);
        if (fit_rim(vote, on_level(rim.hoop, rim.hoop.level - 1),
                    needs_finer ? least_share : FINER_SHARE * share_of(&rim), &rays, &rim))
            continue;
        if (needs_finer)
            return;
        break;
    }
    if (leads_team())
        fit->rims[atomic_add32(&vote->edges.tally->rims, 1) - fit->earlier_rims] = rim;
}

#define CIRCLE_PASSES(PASS)                                                                        \
    PASS(SPAN, list_voters, Patches, PIXELS_PER_TASK / PATCH_PIXELS, 1)                            \
    PASS(TEAM, vote_for_centres, CentreVote)                                                       \
    PASS(TEAM, follow_peak, RimFit)
CIRCLE_PASSES(DECLARE_PASS)
