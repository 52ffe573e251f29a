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

/* The mean square of the slope of a hexagon's outline against its circle, as the rays see it. */
#define ROUGHEST_SLOPE (1 / 23.0F)

/* The part of its roughness that counts for one of many like it, which is seldom a chance shape. */
#define EXPECTED_ROUGHNESS 0.4F

/* Sets of rays. The last three are among the first. */
enum {
    HIT,
    RISING, /* the outside is the lighter */
    STRONG, /* with at least half of the hits' mean strength */
    EXACT,  /* within half of the reach and of the tilt */
    RAY_SETS
};

/* It has no padding, so that its bytes can be compared. */
typedef struct Rim {
    Hoop hoop;
    float roughness; /* 0 for a circle, and about 1 for a polygon */
    uint64_t sets[RAY_SETS];
    float chances[2]; /* of any hit, and of a strong one */
} Rim;

PORTABLE float tolerance_of(const Hoop *hoop)
{
    float least = TOLERANCE_PER_WIDTH * hoop->width;
    return LESSER(GREATER(TOLERANCE_PER_RADIUS * hoop->radius, least), SEARCH_REACH);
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

/* Sums over the hits, of their rays' directions x and y, their offsets d, and products of those. */
enum { S_1, S_X, S_Y, S_D, S_XX, S_XY, S_XD, S_YD, S_DD, S_STRENGTH, S_BEND, SUMS };

/* The mean of 1 is taken over all the rays, so it is the share of them that hit. */
PORTABLE void average_hits(const Rays *rays, uint32_t count, float *means)
{
    int64_t sums[SUMS] = {0};
    FOR_EACH_IN_TEAM (ray, count) {
        float x = rays->ways[ray].x;
        float y = rays->ways[ray].y;
        float d = rays->offset[ray];
        float strength = fabsf(rays->strength[ray]) / GRADIENT_UNIT;
        float bend = rays->bend[ray] / GRADIENT_UNIT;
        const float terms[SUMS] = {1, x, y, d, x * x, x * y, x * d, y * d, d * d, strength, bend};
        for (int i = 0; i < SUMS; i++)
            sums[i] += (int32_t)((rays->merit[ray] > 0 ? FIXED_UNIT : 0) * terms[i]);
    }
    team_add(sums, SUMS);
    for (int i = 0; i < SUMS; i++)
        means[i] = (float)sums[i] / (float)(i == S_1 ? count * FIXED_UNIT : GREATER(sums[S_1], 1));
}

/* One step of least squares. Returns how far the circle moved, or -1 if it has too little edge. */
PORTABLE float refit_hoop(const Rays *rays, uint32_t count, float least_share, Hoop *hoop)
{
    float means[SUMS];
    average_hits(rays, count, means);
    Vec2f way = {means[S_X], means[S_Y]};
    float xx = means[S_XX] - way.x * way.x;
    float xy = means[S_XY] - way.x * way.y;
    float yy = 1 - means[S_XX] - way.y * way.y;
    float determinant = xx * yy - xy * xy;
    /* Hits on a short arc, or on two parallel lines, spread one way only and fix no centre. */
    float spread = least_share * (xx + yy);
    if (means[S_1] < least_share || determinant <= spread * spread)
        return -1;
    Vec2f pull = moved(vec2f(means[S_XD], means[S_YD]), -means[S_D], way);
    Vec2f shift =
        scaled(vec2f(pull.x * yy - pull.y * xy, pull.y * xx - pull.x * xy), 1 / determinant);
    float growth = means[S_D] - dot(shift, way);
    hoop->centre = moved(hoop->centre, 1, shift);
    hoop->radius += growth;
    hoop->width = sqrtf(means[S_STRENGTH] / means[S_BEND]);
    hoop->strength = means[S_STRENGTH] * GRADIENT_UNIT;
    hoop->scatter = sqrtf(1 + means[S_1] * (means[S_DD] - 1));
    float move = fabsf(shift.x) + fabsf(shift.y) + fabsf(growth);
    return GREATER(move, hoop->width) < hoop->radius ? move : -1;
}

/*
 * How far an outline is from round, by two measures that noise and clutter hardly move.
 *
 * The tilts give the outline's slope against the circle, and so do the offsets. Their errors are
 * independent, so the mean of the product is the true slope's square. That shows an oval, and a
 * polygon whose corners are blurred. And along a circle the gradient turns as the rays do, while
 * along a straight side it does not. That shows sides whose corners are out of reach.
 *
 * Where the sign changes, the hits may step from one edge of a thin wall to the other, and so stay
 * near a circle all the way round a honeycomb's cell. There only the tilt tells the slope.
 */
PORTABLE float roughness_of(const Hoop *hoop, const Rays *rays)
{
    const uint32_t lag = SECTORS / DIRECTIONS / 2;
    const float angle = (float)RADIANS_PER_TURN / DIRECTIONS;
    int64_t sums[3] = {0};
    FOR_EACH_IN_TEAM (ray, SECTORS) {
        uint32_t before = (ray - lag) % SECTORS;
        uint32_t after = (ray + lag) % SECTORS;
        if (rays->merit[before] == 0 || rays->merit[ray] == 0 || rays->merit[after] == 0)
            continue;
        float slope = rays->strength[before] * rays->strength[after] > 0
                          ? (rays->offset[before] - rays->offset[after]) / angle
                          : rays->own_tilt[ray] * hoop->radius;
        float straightness = (rays->own_tilt[before] - rays->own_tilt[after]) / angle;
        sums[0] += FIXED_UNIT;
        sums[1] += (int32_t)(FIXED_UNIT * slope * CLAMP(rays->tilt[ray], -MAX_TILT, MAX_TILT));
        sums[2] += (int32_t)(FIXED_UNIT * CLAMP(straightness, -1, 1));
    }
    team_add(sums, 3);
    /* A circle's slope is taken on a radius of at least its blur's whole width. */
    float square = (float)GREATER(sums[1], 0) / GREATER(hoop->radius, 2 * DEVIATIONS * hoop->width);
    return (square / ROUGHEST_SLOPE + (float)GREATER(sums[2], 0)) / (float)GREATER(sums[0], 1);
}

PORTABLE int64_t bit_if(bool is_set, uint32_t ray)
{
    return (int64_t)((uint64_t)is_set << ray);
}

PORTABLE void classify_hits(const Rays *rays, Rim *rim)
{
    const Hoop hoop = rim->hoop;
    int64_t *sets = (int64_t *)rim->sets;
    FOR_EACH_IN_TEAM (ray, SECTORS) {
        int64_t hit = bit_if(rays->merit[ray] > 0, ray);
        sets[HIT] |= hit;
        sets[RISING] |= hit * (rays->strength[ray] > 0);
        sets[STRONG] |= hit * (fabsf(rays->strength[ray]) >= hoop.strength / 2);
        sets[EXACT] |= hit * (fabsf(rays->offset[ray]) < hoop.reach / 2 &&
                              fabsf(rays->own_tilt[ray]) < MAX_TILT / 2);
    }
    team_add(sets, RAY_SETS);
    rim->hoop.sign = 2 * count_long_bits(sets[RISING]) > count_long_bits(sets[HIT]) ? 1 : -1;
    rim->roughness = roughness_of(&hoop, rays);
}

/*
 * By chance, a ray hits as often as a place between the rim and its centre has so steep a gradient.
 * The edges as far outside are other objects', which count only if they happen to face along a ray.
 * And the survey may have missed a place on each side.
 *
 * It leaves out the rim's own blur. Neighbouring rays look at other depths, so that no ring is
 * missed. Beyond the picture it takes the border, which is as busy as the rest.
 */
PORTABLE void survey(GradientField field, Hoop hoop, const Rays *rays, float *chances)
{
    const float least[2] = {LESSER(faintest_hit(&field), hoop.strength / 2), hoop.strength / 2};
    float blur = 2 * hoop.width;
    int64_t counts[2] = {0};
    for (int32_t place = -SURVEY_PLACES; place < SURVEY_PLACES; place++)
        FOR_EACH_IN_TEAM (ray, SECTORS) {
            float depth = ((float)place + ((float)(int32_t)(ray % 4) + 0.5F) / 4) / SURVEY_PLACES;
            Vec2f at = along_ray(&hoop, rays->ways[ray],
                                 copysignf(blur, depth) + depth * (hoop.radius - blur));
            Vec2f gradient =
                gradient_of_pixel(&field, clamp_index((int32_t)floorf(at.x + 0.5F), field.width),
                                  clamp_index((int32_t)floorf(at.y + 0.5F), field.height));
            for (int k = 0; k < 2; k++)
                counts[k] +=
                    (dot(gradient, gradient) >= least[k] * least[k]) * (place < 0 ? DIRECTIONS : 1);
        }
    team_add(counts, 2);
    for (int k = 0; k < 2; k++)
        chances[k] = ((float)counts[k] / DIRECTIONS + 2) / (SECTORS * SURVEY_PLACES);
}

/* The most that it could score, were no ray hidden. */
PORTABLE float share_of(const Rim *rim)
{
    return (float)count_long_bits(rim->sets[HIT]) / SECTORS - EXPECTED_ROUGHNESS * rim->roughness;
}

/* A rim without hits, if the circle loses its edge on the way. The last rays are all SECTORS. */
PORTABLE Rim fit_rim(const CentreVote *vote, Hoop hoop, Rays *rays)
{
    for (int step = 0;; step++) {
        /* The tolerance wavers with the fit. */
        bool is_tight =
            step == MAX_FITS || (step > 0 && RIVAL_SHARE * hoop.reach < tolerance_of(&hoop));
        uint32_t count = is_tight ? SECTORS : SECTORS / 2;
        cast_rays(vote->edges.levels[hoop.level].field, hoop, count, rays);
        float move = refit_hoop(rays, count, vote->least_share, &hoop);
        if (move < 0 || (is_tight && move < hoop.reach / 4) || step == MAX_FITS) {
            Rim rim = {hoop, 0, {0}, {0}};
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
    aim_rays(SECTORS, &rays);
    survey(vote->edges.levels[rim.hoop.level].field, rim.hoop, &rays, rim.chances);
    if (leads_team())
        vote->rims[atomic_add32(&vote->tally->rims, 1)] = rim;
}

#define CIRCLE_PASSES(PASS)                                                                        \
    PASS(SPAN, list_voters, Patches, PIXELS_PER_TASK / PATCH_PIXELS, 1)                            \
    PASS(TEAM, vote_for_centres, CentreVote)                                                       \
    PASS(TEAM, follow_peak, CentreVote)
CIRCLE_PASSES(DECLARE_PASS)
