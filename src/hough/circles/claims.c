/*
 * How unlikely a rim is by chance (see significance.h).
 *
 * In the chance model a ray hits as often as a place inside the rim has so steep a gradient. A disc
 * is plain inside, so its hits are a surprise. A letter, a knot of wires or a mesh has edges all
 * through it, and some of them lie on a circle only because there are so many.
 *
 * Neighbouring rays see the same pixels, so the trials are not the rays but the stretches of the
 * circumference that the edge's blur can tell apart. A blob that the picture does not resolve has
 * only a few of them, however large it is and however round it looks.
 */
#include "hough/circles/claims.h"

#include "hough/significance.h"

/* Of chance's hits: a quarter if offset and tilt were independent, and a half at most. */
#define EXACT_SHARE (1.0 / 3)

/* What a miss counts for in a pack, where it is more often the ground that has the disc's tone. */
#define PACKED_MISS 0.75

/* Its surprise is the best of the tests that count only some hits, in each combination. */
enum { ONLY_STRONG = 1, ONLY_EXACT = 2, CLAIM_TESTS = 4 };

/*
 * A tail's logarithm grows in step with the trials, so that of the rays serves for the samples.
 * Beside a sure rim, about half of what the survey met is that one's edge, and so no chance.
 */
static void weigh_claim(Claim *claim)
{
    const Rim *rim = claim->rim;
    int32_t seen = SECTORS - count_long_bits(claim->hidden);
    claim->surprise = 0;
    for (int test = 0; test < CLAIM_TESTS; test++) {
        double chance = rim->chances[test & ONLY_STRONG] / (claim->is_adjacent ? 2.0 : 1.0);
        uint64_t passed = claim->hits & rim->sets[test & ONLY_STRONG ? STRONG : HIT] &
                          rim->sets[test & ONLY_EXACT ? EXACT : HIT];
        double tail = log_binomial_tail(seen, count_long_bits(passed),
                                        test & ONLY_EXACT ? chance * EXACT_SHARE : chance);
        claim->surprise = GREATER(claim->surprise, -tail / SECTORS);
    }
}

/* Each sample is as long as the blur's width at half height. */
bool is_beyond_chance(const Claim *claim, double tests, double free_samples)
{
    double samples = RADIANS_PER_TURN * claim->hoop.radius / (sqrt(8 * M_LN2) * claim->hoop.width);
    double log_tail = -claim->surprise * LESSER(samples - free_samples, SECTORS);
    return is_meaningful(significance_of(log(tests * CLAIM_TESTS), log_tail));
}

/* A circle that strays between two edges, or is made of straight ones, chooses after a true one. */
Claim claim_of(const Rim *rim)
{
    Claim claim = {.rim = rim, .hoop = on_level(rim->hoop, 0), .hits = rim->sets[HIT]};
    weigh_claim(&claim);
    double vagueness = (claim.hoop.width + 2 * claim.hoop.scatter) * (1 + rim->roughness);
    claim.priority = claim.surprise * count_long_bits(claim.hits) / vagueness;
    return claim;
}

/*
 * The tolerance is there for a whole circle that is a little out of round. It also fits half a
 * circle to the end of any oval or bar, or to chance hits in a texture. So the fewer hits a rim
 * has, the rounder it has to be, and each miss cancels a hit that is not exact. The exact hits that
 * a texture would give by chance do not count either.
 */
double claim_score(const Claim *claim, bool is_expected)
{
    double hits = count_long_bits(claim->hits);
    double misses = SECTORS - count_long_bits(claim->hidden) - hits;
    double share = hits / (hits + misses * (is_expected && claim->is_adjacent ? PACKED_MISS : 1));
    double exact = (double)count_long_bits(claim->hits & claim->rim->sets[EXACT]) / SECTORS;
    double roughness = claim->rim->roughness;
    if (is_expected)
        return share - EXPECTED_ROUGHNESS * roughness;
    double luck = EXACT_SHARE * fmin(claim->rim->chances[0], 1);
    return fmin(share - roughness, fmax((exact - luck) / (1 - luck), 2 * share - 1 - roughness));
}

void meet_claim(Claim *claim, const Claim *kept)
{
    const Hoop *own = &claim->hoop;
    const Hoop *their = &kept->hoop;
    /* Two edges that are within the blur of each other leave no gap between them. */
    float blur = DEVIATIONS * GREATER(own->width, their->width);
    float near = (blur + own->reach + their->reach) / 2;
    float apart = centres_apart(claim, kept);
    float gap = apart - own->radius - their->radius;
    /*
     * The space between several discs touches them too, but is under half as wide. Clutter may wall
     * off a wider one. That has the other sign, so such a pair has to be within half an octave.
     */
    bool touches =
        kept->is_sure && gap < blur && gap > -blur / DEVIATIONS &&
        fabsf(log2f(own->radius / their->radius)) < (own->sign == their->sign ? 1 : 0.5F);
    claim->is_adjacent |= touches || (kept->is_sure && apart < own->width);
    if (!claim->hits ||
        (!touches && GREATER(gap, fabsf(own->radius - their->radius) - apart) > near))
        return;
    Vec2f way = {1, 0};
    for (uint32_t ray = 0; ray < SECTORS; ray++, way = rotated(way, ray_direction(1, SECTORS))) {
        Vec2f from = moved(along_ray(own, way, 0), -1, their->centre);
        float beside = norm_of(from) - their->radius;
        claim->hidden |= bit_if(touches && beside <= blur, ray) & ~claim->rim->sets[HIT];
        if (claim->is_kept || !(claim->hits >> ray & 1) || fabsf(beside) > near)
            continue;
        const uint32_t bearings = BEARINGS_PER_TURN / SECTORS;
        uint32_t nearest = (uint16_t)(bearing_of(from.x, from.y) + bearings / 2) / bearings;
        /* It is the same edge if the kept one has it too, and both find the same side lighter. */
        bool rises = (claim->rim->sets[RISING] >> ray & 1) == (dot(from, way) > 0);
        uint64_t alike = kept->rim->sets[RISING] ^ (rises ? 0 : kept->rim->sets[HIT]);
        claim->hits &= ~bit_if(alike >> nearest & 1, ray);
    }
    /* What is left of a repeat is too little to weigh. */
    claim->hits *= count_long_bits(claim->hits) >= MIN_VOTES;
    if (claim->hits && !claim->is_kept)
        weigh_claim(claim);
}
