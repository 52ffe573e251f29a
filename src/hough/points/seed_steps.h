/*
 * Proposing lines and circles among points, on either device. Points have no pixel to size an
 * accumulator by, so this is RANSAC within neighbourhoods of every size. A trial takes one random
 * mark of a window for a line, or two for a circle. The others elect the last anchor, in a Hough
 * accumulator of one dimension, and then vote on the curve. Lines that are too faint for that get
 * an accumulator of all the marks as well. A merit only ranks seeds, and the host tests them.
 */
#pragma once

#include "common/atomics.h"
#include "common/random.h"
#include "engine/pass.h"
#include "hough/points/curve.h"
#include "hough/team_counters.h"

/* A trial's voters are a sample of its window. They have twice as many bins, so most stay empty. */
#define ANGLE_BINS SAMPLE_SIZE
#define TRIAL_VOTERS (ANGLE_BINS / 2)
#define TRIALS_PER_SEED 64 /* only the best of so many is worth a fit */

#define SWEEP_BINS 1024  /* of theta and of rho; a row of them fits in a block's shared memory */
#define SWEEP_SECTIONS 8 /* each gives its best rho, for parallel lines */

/* Each is half the one before. A fit goes on from the narrowest. */
#define WIDTH_CLASSES 11

/* Windows are runs of the marks, which are in Morton order. Each overlaps half of the next. */
typedef struct Trials {
    Marks marks;
    uint32_t anchors; /* 2 for lines and 3 for circles */
    uint32_t window;
    uint32_t stride; /* between voters */
    uint32_t trials_per_window;
    uint64_t seed;
    double tolerance;
    double rounding;
    uint64_t *bests; /* for each seed, a merit and then a trial's number */
} Trials;

typedef struct Trial {
    Curve curve;
    uint32_t anchors[CIRCLE_FREEDOMS];
    uint32_t first_voter;
    uint32_t end; /* of its window */
    double span;  /* from the first anchor to the farthest */
    double width; /* if it has any merit */
    double merit;
} Trial;

typedef struct Sweep {
    const Mark *marks;
    uint32_t voters;
    uint32_t stride;
    double bin;
    uint64_t *bests; /* for each section of each theta, a merit and then a bin */
} Sweep;

/* Chernoff's bound on minus the logarithm of a Poisson tail. */
PORTABLE double surprise_of(double count, double expected)
{
    return count > expected ? count * repeatable_log(count / expected) - count + expected : 0;
}

/*
 * The voter that most others agree with, as the last anchor. All the marks of a line lie in one
 * direction from its first anchor, and those of a circle see its first two at one angle.
 */
PORTABLE uint32_t elect_anchor(const Trials *trials, const Trial *trial)
{
    const Mark *marks = trials->marks.items;
    uint8_t votes[ANGLE_BINS] = {0};
    uint32_t elected = trial->anchors[0];
    uint32_t most = 0;
    /* Far voters see two anchors at nearly no angle, and would outvote a circle's own. */
    double chord = squared_distance(marks[trial->anchors[0]].at, marks[trial->anchors[1]].at);
    double farthest = trials->anchors == CIRCLE_FREEDOMS ? 2 * chord : INFINITY;
    for (uint32_t i = trial->first_voter; i < trial->end; i += trials->stride) {
        Vec2d a = planar_minus(marks[trial->anchors[0]].at, marks[i].at);
        Vec2d b = trials->anchors == CIRCLE_FREEDOMS
                      ? planar_minus(marks[trial->anchors[1]].at, marks[i].at)
                      : planar(1, 0);
        /* It is cheaper than the angle, and rises with it over half a turn. */
        double along = planar_dot(a, b);
        double across = planar_cross(a, b);
        double size = fabs(along) + fabs(across);
        if (size == 0 || size > farthest)
            continue;
        double slope = (across < 0 ? -along : along) / size;
        uint32_t count = ++votes[(uint32_t)((slope + 1) * (ANGLE_BINS - 1) / 2)];
        if (count > most) {
            most = count;
            elected = i;
        }
    }
    return elected;
}

/* The number of bits in a whole number of the narrowest width. */
PORTABLE int width_class(uint32_t widths)
{
    return GPU_OR_CPU(__clz(0) - __clz(widths), bit_length(2ULL * widths + 1) - 1);
}

/* Finds the width at which the most surprising number of the window's marks are on the curve. */
PORTABLE void judge_trial(const Trials *trials, Trial *trial)
{
    uint32_t counts[WIDTH_CLASSES + 2] = {0};
    double widest = GREATER(trial->span / LENGTH_PER_WIDTH, trials->tolerance);
    double scale = (1 << (WIDTH_CLASSES - 1)) / widest;
    Vec2d anchor = trials->marks.items[trial->anchors[0]].at;
    double voters = 0;
    double distances = 0;
    for (uint32_t i = trial->first_voter; i < trial->end; i += trials->stride) {
        const Mark *mark = &trials->marks.items[i];
        if (i == trial->anchors[0] || i == trial->anchors[1] || i == trial->anchors[2] ||
            !faces(&trial->curve, mark))
            continue;
        voters++;
        distances += fabs(mark->at.x - anchor.x) + fabs(mark->at.y - anchor.y);
        double offset = fabs(offset_from(&trial->curve, mark->at)) * scale;
        if (offset < 1 << (WIDTH_CLASSES + 1))
            counts[width_class((uint32_t)offset)]++;
    }
    trial->merit = 0;
    uint32_t count = 0;
    for (int32_t i = 0; i < WIDTH_CLASSES; i++) {
        count += counts[i];
        /* A window need not be evenly filled, so the band must also be denser than its flanks. */
        if (counts[i] == 0 || counts[i + 1] + counts[i + 2] > count || distances == 0)
            continue;
        /* The voters' mean distance stands for the window's side, and a circle crosses it more. */
        double width = GREATER((double)(1 << i) / scale, trials->tolerance);
        double share = (trials->anchors - 1) * (width + trials->rounding / 2) * voters / distances;
        /* The flanks are three times as wide as the band. */
        double by_chance =
            GREATER(voters * LESSER(share, 1.0 / 4), (counts[i + 1] + counts[i + 2] + 1) / 3.0);
        /* One voter does not count, since some narrow width has one by chance. */
        double merit = surprise_of(count - 1, by_chance);
        if (merit > trial->merit) {
            trial->merit = merit;
            trial->width = width;
        }
    }
}

/* Draws the anchors and judges their curve. False if they make none. */
PORTABLE bool draw_trial(const Trials *trials, uint32_t number, Trial *trial)
{
    const Mark *marks = trials->marks.items;
    uint64_t start = (uint64_t)(number / trials->trials_per_window) * (trials->window / 2);
    uint32_t first = (uint32_t)LESSER(start, trials->marks.count - trials->window);
    trial->first_voter = first + number % trials->stride;
    trial->end = first + trials->window;
    for (uint32_t i = 0; i < CIRCLE_FREEDOMS; i++) {
        uint32_t anchor = i % trials->anchors;
        double share = random_share(trials->seed, CIRCLE_FREEDOMS * (uint64_t)number + anchor);
        /* First anchors go through the window in turn, so that each part of it has its own seed. */
        if (anchor == 0)
            share = (number % trials->trials_per_window + share) / trials->trials_per_window;
        trial->anchors[i] = first + LESSER((uint32_t)(share * trials->window), trials->window - 1);
    }
    /* In a small window, random anchors are soon on a curve, and the vote has too few voters. */
    if (trials->window > ANGLE_BINS / 8)
        trial->anchors[trials->anchors - 1] = elect_anchor(trials, trial);
    Vec2d a = marks[trial->anchors[0]].at;
    Vec2d b = marks[trial->anchors[1]].at;
    Vec2d c = marks[trial->anchors[2]].at;
    double ab = distance_of(a, b);
    double ac = distance_of(a, c);
    if (ab == 0)
        return false;
    Curve curve = {{a, planar_scaled(planar_minus(b, a), 1 / ab)}, 0};
    trial->span = GREATER(ab, ac);
    if (trials->anchors == CIRCLE_FREEDOMS) {
        /* The radius is ac * bc / (2 * height). One of very many spans is left to the lines. */
        double height = across_axis(&curve.axis, c);
        if (fabs(height) * LENGTH_PER_WIDTH * trial->span <= ac * distance_of(b, c))
            return false;
        double rise = (ac * ac - ab * along_axis(&curve.axis, c)) / (2 * height);
        curve.axis.centre = planar((a.x + b.x) / 2 + rise * curve.axis.direction.y,
                                   (a.y + b.y) / 2 - rise * curve.axis.direction.x);
        curve.radius = distance_of(curve.axis.centre, a);
        curve.axis.direction = planar_unit(planar_minus(a, curve.axis.centre));
    }
    trial->curve = curve;
    for (uint32_t i = 0; i < trials->anchors; i++)
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there are two anchors or three */
        if (!faces(&curve, &marks[trial->anchors[i]]))
            return false;
    judge_trial(trials, trial);
    return true;
}

PORTABLE void run_trial(const Trials *trials, size_t index)
{
    Trial trial;
    if (!draw_trial(trials, (uint32_t)index, &trial))
        return;
    uint32_t group = LESSER(trials->trials_per_window, TRIALS_PER_SEED);
    atomic_raise64(&trials->bests[index / group],
                   ranked((uint32_t)(trial.merit * FIXED_UNIT), (uint32_t)index));
}

PORTABLE Curve swept_line(uint32_t theta, double rho)
{
    Vec2f normal = direction_of((float)theta / (2 * SWEEP_BINS));
    Vec2d way = planar_unit(planar(-normal.y, normal.x));
    Curve line = {{{rho * way.y, -rho * way.x}, way}, 0};
    return line;
}

/* A team's step: one theta, with its row of rhos in shared memory. Peaks are two bins wide. */
PORTABLE void sweep_theta(const Sweep *sweep, size_t theta)
{
    TEAM_SHARED int32_t bins[SWEEP_BINS];
    FOR_EACH_IN_TEAM (bin, SWEEP_BINS)
        bins[bin] = 0;
    team_wait();
    Curve line = swept_line((uint32_t)theta, 0);
    double scale = 1 / sweep->bin;
    FOR_EACH_IN_TEAM (voter, sweep->voters) {
        const Mark *mark = &sweep->marks[(size_t)voter * sweep->stride];
        double bin = across_axis(&line.axis, mark->at) * scale + SWEEP_BINS / 2.0;
        if (bin >= 0 && bin < SWEEP_BINS && faces(&line, mark))
            counter_add(&bins[(int32_t)bin], 1);
    }
    team_wait();
    FOR_EACH_IN_TEAM (i, SWEEP_BINS - 2 * FLANK_WIDTHS - 1) {
        uint32_t bin = i + FLANK_WIDTHS + 1;
        int32_t count = bins[bin - 1] + bins[bin];
        if (count <= 2)
            continue;
        int32_t below = 1;
        int32_t above = 1;
        for (uint32_t k = 0; k < FLANK_WIDTHS; k++) {
            below += bins[bin - 2 - k];
            above += bins[bin + 1 + k];
        }
        double merit = surprise_of(count, GREATER(below, above) * (2.0 / FLANK_WIDTHS));
        if (merit >= 1)
            atomic_raise64(
                &sweep->bests[(theta * SWEEP_BINS + bin) / (SWEEP_BINS / SWEEP_SECTIONS)],
                ranked((uint32_t)(merit * FIXED_UNIT), bin));
    }
}

#define SEED_PASSES(PASS)                                                                          \
    PASS(INDEX, run_trial, Trials)                                                                 \
    PASS(TEAM, sweep_theta, Sweep)
SEED_PASSES(DECLARE_PASS)
