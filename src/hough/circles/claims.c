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

/*
 * A tail's logarithm grows in step with the trials, so that of the rays serves for the samples. The
 * edges outside are other objects', which count only if they happen to face along a ray. And each
 * of the two surveys may have missed one place.
 */
void weigh_claim(Claim *claim)
{
    const Rim *rim = claim->rim;
    claim->surprise = 0;
    for (int test = 0; test < CLAIM_TESTS; test++) {
        int kind = test & ONLY_STRONG;
        double chance =
            rim->inside[kind] + rim->outside[kind] / DIRECTIONS + 2.0 / (SECTORS * SURVEY_PLACES);
        uint64_t passed = claim->hits & rim->sets[kind ? STRONG : HIT] &
                          rim->sets[test & ONLY_EXACT ? EXACT : HIT];
        double tail =
            log_binomial_tail(rim->rays - count_long_bits(claim->hidden), count_long_bits(passed),
                              test & ONLY_EXACT ? chance * EXACT_SHARE : chance);
        claim->surprise = GREATER(claim->surprise, -tail / rim->rays);
    }
}

/* A circle that strays between the edges of a stroke fits worse, and chooses after both. */
Claim claim_of(const Rim *rim)
{
    Claim claim = {rim, on_level(rim->hoop, 0), rim->sets[HIT], .samples = samples_of(&rim->hoop)};
    weigh_claim(&claim);
    claim.priority = claim.surprise / (claim.hoop.width + 2 * claim.hoop.scatter);
    return claim;
}

double claim_evidence(const Claim *claim, double free_samples)
{
    return claim->surprise * LESSER(claim->samples - free_samples, claim->rim->rays);
}

/*
 * The tolerance is there for a whole circle that is a little out of round. It also fits half a
 * circle to the end of any oval, so each miss cancels a hit that is not exact.
 */
double claim_score(const Claim *claim, bool is_expected)
{
    double seen = claim->rim->rays - count_long_bits(claim->hidden);
    double share = count_long_bits(claim->hits) / seen;
    double exact =
        (double)count_long_bits(claim->hits & claim->rim->sets[EXACT]) / claim->rim->rays;
    return is_expected ? share : GREATER(exact, 2 * share - 1);
}

static float sign_of(const Claim *claim, uint32_t ray)
{
    return (float)(claim->rim->sets[REVERSED] >> ray & 1 ? -claim->hoop.sign : claim->hoop.sign);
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
    /* The space between several discs touches them too, but is under half as large. */
    bool touches = gap < blur && gap > -blur / DEVIATIONS && own->radius < 2 * their->radius &&
                   their->radius < 2 * own->radius;
    claim->is_adjacent |= kept->is_sure && (touches || apart < own->width);
    if (!touches && GREATER(gap, fabsf(own->radius - their->radius) - apart) > near)
        return;
    for (int32_t ray = 0; ray < claim->rim->rays; ray++) {
        Vec2f way = ray_direction(ray, claim->rim->rays);
        Vec2f from = moved(along_ray(own, way, 0), -1, their->centre);
        float beside = norm_of(from) - their->radius;
        claim->hidden |= bit_if(touches && beside <= blur, ray) & ~claim->rim->sets[HIT];
        if (claim->is_kept || fabsf(beside) > near)
            continue;
        uint32_t bearings = BEARINGS_PER_TURN / kept->rim->rays;
        uint32_t nearest = (uint16_t)(bearing_of(from.x, from.y) + bearings / 2) / bearings;
        bool faces_alike = dot(from, way) * sign_of(claim, ray) * sign_of(kept, nearest) > 0;
        claim->hits &= ~bit_if(faces_alike, ray);
    }
}
