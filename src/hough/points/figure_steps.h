/*
 * Proposing lines and circles among points, for both devices. Points have no pixel to size an
 * accumulator by, so figures through a few neighbours are put to the vote of the others, at every
 * size of neighbourhood. Lines that are too faint for that get an accumulator as well.
 */
#pragma once

#include "common/atomics.h"
#include "common/random.h"
#include "common/repeatable_math.h"
#include "engine/pass.h"
#include "engine/workspace.h"
#include "hough/angles.h"
#include "hough/axis.h"
#include "hough/team_counters.h"

#define FACING_COSINE 0.9 /* between a point's normal and a figure's */

#define MOST_VOTERS 256
#define TRIALS_PER_GROUP 64
#define WIDTH_CLASSES 11       /* each half the one before */
#define WIDEST_PER_SPAN 0.0625 /* over the distance between a trial's points */
#define MOST_RADIUS_PER_SPAN 4
#define MERIT_UNIT 1024

#define SWEEP_THETAS 1024
#define SWEEP_BINS 1024
#define SWEEP_SECTIONS 8
#define SWEEP_FLANK 8

typedef struct Spot {
    Vec2d place;
    Vec2f normal; /* zero if it has none */
} Spot;

/* A circle, or with a radius of 0 the line through the centre. */
typedef struct Locus {
    Axis axis;
    double radius;
} Locus;

/* Windows are runs of the spots, which are in Morton's order. Each overlaps half of the next. */
typedef struct Trials {
    const Spot *spots;
    uint32_t count;
    uint32_t anchors; /* 2 for lines and 3 for circles */
    uint32_t window;
    uint32_t trials_per_window;
    uint64_t seed;
    double tolerance;
    uint64_t *bests; /* for each group, a merit and then a trial's number */
} Trials;

typedef struct Trial {
    Locus figure;
    uint32_t anchors[3];
    uint32_t first; /* of its window */
    double span;
    double width;
    double merit;
} Trial;

typedef struct Sweep {
    const Spot *spots;
    uint32_t voters;
    uint32_t stride;
    double bin;
    uint64_t *bests; /* for each section of each theta, a merit and then a bin */
} Sweep;

PORTABLE double distance_of(Vec2d a, Vec2d b)
{
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

PORTABLE double offset_from(const Locus *figure, Vec2d place)
{
    return figure->radius > 0 ? distance_of(place, figure->axis.centre) - figure->radius
                              : across_axis(&figure->axis, place);
}

PORTABLE bool faces(const Locus *figure, const Spot *spot)
{
    if (spot->normal.x == 0 && spot->normal.y == 0)
        return true;
    Vec2d way = {figure->axis.direction.y, -figure->axis.direction.x};
    if (figure->radius > 0) {
        way.x = spot->place.x - figure->axis.centre.x;
        way.y = spot->place.y - figure->axis.centre.y;
    }
    double product = way.x * spot->normal.x + way.y * spot->normal.y;
    return product * product >= FACING_COSINE * FACING_COSINE * (way.x * way.x + way.y * way.y);
}

/* The logarithm of the odds against a count, where chance would give `expected`. */
PORTABLE double surprise_of(double count, double expected)
{
    return count > expected ? count * repeatable_log(count / expected) - count + expected : 0;
}

/* False if the anchors make no figure. */
PORTABLE bool draw_trial(const Trials *trials, uint32_t number, Trial *trial)
{
    uint64_t first = (uint64_t)(number / trials->trials_per_window) * (trials->window / 2);
    trial->first = (uint32_t)LESSER(first, trials->count - trials->window);
    for (uint32_t i = 0; i < 3; i++) {
        uint64_t bits = random_bits(trials->seed, 3 * (uint64_t)number + i % trials->anchors);
        trial->anchors[i] = trial->first + (uint32_t)((bits >> 32) * trials->window >> 32);
    }
    Vec2d a = trials->spots[trial->anchors[0]].place;
    Vec2d b = trials->spots[trial->anchors[1]].place;
    Vec2d c = trials->spots[trial->anchors[2]].place;
    double ab = distance_of(a, b);
    double ac = distance_of(a, c);
    if (ab == 0)
        return false;
    Locus figure = {{a, {(b.x - a.x) / ab, (b.y - a.y) / ab}}, 0};
    trial->span = GREATER(ab, ac);
    if (trials->anchors == 3) {
        double height = across_axis(&figure.axis, c);
        if (fabs(height) * 2 * MOST_RADIUS_PER_SPAN * trial->span <= ac * distance_of(b, c))
            return false;
        double rise = (ac * ac - ab * along_axis(&figure.axis, c)) / (2 * height);
        figure.axis.centre.x = (a.x + b.x) / 2 + rise * figure.axis.direction.y;
        figure.axis.centre.y = (a.y + b.y) / 2 - rise * figure.axis.direction.x;
        figure.radius = distance_of(figure.axis.centre, a);
    }
    trial->figure = figure;
    for (uint32_t i = 0; i < trials->anchors; i++)
        if (!faces(&figure, &trials->spots[trial->anchors[i]]))
            return false;
    return true;
}

/* Finds the width at which the most surprising number of the window's spots are on the figure. */
PORTABLE void judge_trial(const Trials *trials, Trial *trial)
{
    uint32_t counts[WIDTH_CLASSES + 2] = {0};
    double width = GREATER(WIDEST_PER_SPAN * trial->span, trials->tolerance);
    double scale = (1 << (WIDTH_CLASSES - 1)) / width;
    uint32_t stride = (uint32_t)divide_up(trials->window, MOST_VOTERS);
    Vec2d anchor = trials->spots[trial->anchors[0]].place;
    double voters = 0;
    double distances = 0;
    for (uint32_t i = trial->first; i < trial->first + trials->window; i += stride) {
        const Spot *spot = &trials->spots[i];
        if (i == trial->anchors[0] || i == trial->anchors[1] || i == trial->anchors[2] ||
            !faces(&trial->figure, spot))
            continue;
        voters++;
        distances += fabs(spot->place.x - anchor.x) + fabs(spot->place.y - anchor.y);
        double offset = fabs(offset_from(&trial->figure, spot->place)) * scale;
        if (offset < 1 << (WIDTH_CLASSES + 1))
            counts[offset < 1 ? 0 : (bits_of_double(offset) >> 52) - 1022]++;
    }
    trial->merit = 0;
    trial->width = width;
    uint32_t count = 0;
    for (int32_t i = 0; i < WIDTH_CLASSES; i++) {
        count += counts[i];
        /* A window need not be evenly filled, so the band must also be denser than its flanks. */
        if (counts[i] == 0 || counts[i + 1] + counts[i + 2] > count || distances == 0)
            continue;
        width = GREATER((double)(1 << i) / scale, trials->tolerance);
        double share = LESSER((trials->anchors - 0.7) * width * voters / distances, 0.25);
        double merit = surprise_of(count, voters * share);
        if (merit > trial->merit) {
            trial->merit = merit;
            trial->width = width;
        }
    }
}

PORTABLE void run_trial(const Trials *trials, size_t index)
{
    Trial trial;
    if (!draw_trial(trials, (uint32_t)index, &trial))
        return;
    judge_trial(trials, &trial);
    uint32_t group = LESSER(trials->trials_per_window, TRIALS_PER_GROUP);
    atomic_raise64(&trials->bests[index / group],
                   (uint64_t)(trial.merit * MERIT_UNIT) << 32 | index);
}

PORTABLE Locus swept_line(uint32_t theta, double rho)
{
    Vec2f normal = direction_of((float)theta / (2 * SWEEP_THETAS));
    Locus line = {{{rho * normal.x, rho * normal.y}, {-normal.y, normal.x}}, 0};
    return line;
}

/* A team's step: one theta, with its row of rhos in shared memory. Peaks are two bins wide. */
PORTABLE void sweep_theta(const Sweep *sweep, size_t theta)
{
    TEAM_SHARED int32_t bins[SWEEP_BINS];
    FOR_EACH_IN_TEAM (bin, SWEEP_BINS)
        bins[bin] = 0;
    team_barrier();
    Locus line = swept_line((uint32_t)theta, 0);
    double scale = 1 / sweep->bin;
    FOR_EACH_IN_TEAM (voter, sweep->voters) {
        const Spot *spot = &sweep->spots[(size_t)voter * sweep->stride];
        double bin = across_axis(&line.axis, spot->place) * scale + SWEEP_BINS / 2.0;
        if (bin >= 0 && bin < SWEEP_BINS && faces(&line, spot))
            counter_add(&bins[(int32_t)bin], 1);
    }
    team_barrier();
    FOR_EACH_IN_TEAM (i, SWEEP_BINS - 2 * SWEEP_FLANK - 1) {
        uint32_t bin = i + SWEEP_FLANK + 1;
        int32_t below = 1;
        int32_t above = 1;
        for (uint32_t k = 0; k < SWEEP_FLANK; k++) {
            below += bins[bin - 2 - k];
            above += bins[bin + 1 + k];
        }
        double merit =
            surprise_of(bins[bin - 1] + bins[bin], GREATER(below, above) * (2.0 / SWEEP_FLANK));
        if (merit >= 1)
            atomic_raise64(
                &sweep->bests[(theta * SWEEP_BINS + bin) / (SWEEP_BINS / SWEEP_SECTIONS)],
                (uint64_t)(merit * MERIT_UNIT) << 32 | bin);
    }
}

#define FIGURE_PASSES(PASS)                                                                        \
    PASS(INDEX, run_trial, Trials)                                                                 \
    PASS(TEAM, sweep_theta, Sweep)
FIGURE_PASSES(DECLARE_PASS)
