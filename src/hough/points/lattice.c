/*
 * The hops from marks to their neighbours are vectors of the lattice, even if it has been turned,
 * or a projection has bent it. Euclid's algorithm on three hops gives ever shorter vectors, and
 * soon the two that span the lattice. Each pair on the way is put to the test of all the hops. If
 * only one axis was rounded, the shorter of the pair comes to lie along the rows, which is enough.
 * Where such rows are so dense that no hop leaves one, leaps between any two marks serve instead.
 */
#include "hough/points/lattice.h"

#include "common/random.h"
#include "hough/significance.h"

#define TRIPLES 32     /* about half of all triples of hops span their whole lattice */
#define STEP_SLACK 0.1 /* of a step, which allows for a second and finer rounding */
#define MANY_ROWS 16   /* Fewer than about twice so many, if they are dense, are parallel lines. */
#define MIRROR_SLACK 0.35 /* of a hop. More scatter would keep even samples off any lattice. */

typedef struct Hops {
    Vec2d items[SAMPLE_SIZE + 1];
    uint32_t count;
    double least_rows; /* that a hop must cross to count */
} Hops;

static bool are_mirrored(Vec2d a, Vec2d b)
{
    return planar_length(planar_plus(a, b)) < MIRROR_SLACK * planar_length(a);
}

/*
 * Adds the hops from a mark to its two nearest, unless it lies midway between them with no row
 * beside it. Such a mark is an even sample of a curve, and is on a lattice without being rounded.
 * Returns the spacing of such samples, or else 0.
 */
static double add_hops(Marks marks, uint32_t from, Hops *hops, Hops *leaps)
{
    uint32_t reach = 2 * (uint32_t)sqrt(marks.count) + 8;
    uint32_t first = from - LESSER(from, reach);
    Marks around = {marks.items + first, LESSER(marks.count - first, 2 * reach)};
    Vec2d near[NEAREST];
    find_nearest(around, marks.items[from].at, near);
    double length = planar_length(near[0]);
    bool is_in_grid =
        are_mirrored(near[2], near[3]) && fabs(planar_cross(near[0], near[2])) > length * length;
    if (are_mirrored(near[0], near[1]) && planar_length(near[2]) > (1 + MIRROR_SLACK) * length &&
        !is_in_grid)
        return length;
    if (leaps->count < SAMPLE_SIZE)
        leaps->items[leaps->count++] =
            planar_minus(marks.items[random_bits(1, from) % marks.count].at, marks.items[from].at);
    /* Two marks that are each other's neighbours must not give one hop twice. */
    for (int i = 0; i < 2; i++)
        if (isfinite(near[i].x) && (near[i].x != 0 ? near[i].x : near[i].y) > 0)
            hops->items[hops->count++] = near[i];
    return 0;
}

/* Whether most hops that leave their row end on another. Rows run along one vector. */
static bool has_rows(const Hops *hops, Vec2d along, Vec2d to_next)
{
    double per_row = 1 / planar_cross(along, to_next);
    double leaving = 0;
    double misses = 0;
    for (uint32_t i = 0; i < hops->count && 4 * (misses - NEAREST) < leaving; i++) {
        double rows = fabs(planar_cross(along, hops->items[i]) * per_row);
        leaving += rows > hops->least_rows;
        misses += rows > hops->least_rows && fabs(rows - rint(rows)) > STEP_SLACK;
    }
    /* The three hops that gave the rows are no evidence for them. */
    return 4 * misses < leaving &&
           is_meaningful(significance_of(
               log(TRIPLES), log_binomial_tail(leaving - 3, leaving - misses - 3, 2 * STEP_SLACK)));
}

/* The shortest vector that differs from `a` by a multiple of `b`. */
static Vec2d reduced(Vec2d a, Vec2d b)
{
    return planar_minus(a, planar_scaled(b, rint(planar_dot(a, b) / planar_dot(b, b))));
}

/* The step of the first rows that Euclid's algorithm finds, if it is more than `least`. */
static double step_of_triple(const Hops *hops, Vec2d a, Vec2d b, Vec2d c, double least)
{
    /* Each turn about halves the step, down to the precision of a float. */
    double finest = fmax(least, FLT_EPSILON * planar_length(a));
    for (int i = 0; i < FLT_MANT_DIG; i++) {
        while (planar_length(b = reduced(b, a)) < planar_length(a)) {
            Vec2d longer = a;
            a = b;
            b = longer;
        }
        double step = fabs(planar_cross(planar_unit(a), b));
        if (!(step > finest))
            break;
        if (has_rows(hops, a, b))
            return step;
        Vec2d rest = reduced(
            planar_minus(c, planar_scaled(b, rint(planar_cross(a, c) / planar_cross(a, b)))), a);
        c = b;
        b = rest;
    }
    return least;
}

static double step_of_hops(const Hops *hops)
{
    double step = 0;
    for (uint32_t i = 0; i < TRIPLES && hops->count > 0; i++) {
        Vec2d triple[3];
        for (int k = 0; k < 3; k++)
            triple[k] = hops->items[random_bits(i, k) % hops->count];
        step = step_of_triple(hops, triple[0], triple[1], triple[2], step);
    }
    return step;
}

double rounding_of_marks(Marks marks)
{
    Hops hops = {.least_rows = STEP_SLACK};
    Hops leaps = {.least_rows = MANY_ROWS};
    /* A stride that is a large prime visits marks all over, and none twice. */
    uint64_t seen = 0;
    double spacings = 0;
    for (; seen < LESSER(marks.count, LARGE_SAMPLE) && hops.count < SAMPLE_SIZE; seen++)
        spacings += add_hops(marks, seen * 2654435761U % marks.count, &hops, &leaps);
    double step = step_of_hops(&hops);
    step = step > 0 ? step : step_of_hops(&leaps);
    /* A small drawing is exact, though its crossings are on a lattice of about its own spacing. */
    bool is_drawing = marks.count <= 2 * SAMPLE_SIZE && leaps.count < seen / 2 &&
                      2 * step * (double)(seen - leaps.count) > spacings;
    return is_drawing ? 0 : step;
}
