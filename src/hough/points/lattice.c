/*
 * A level is a value that a coordinate takes. An axis has a step if most gaps between its levels
 * are multiples of one of the smallest.
 */
#include "hough/points/lattice.h"

#include <stdlib.h>

#include "common/ordering.h"

/* Neighbours in the marks' order, which share their levels more than a random sample would. */
#define MOST_SURVEYED 4096
/* Of a step. It covers decimals that were stored as floats, and only a fifth of random gaps. */
#define STEP_SLACK 0.1
/* The step is the gap with one in this many below it, which passes over a few stray levels. */
#define GAPS_PER_STRAY 20
/* More crowded levels than this on one axis are rounding. Fewer may be parallel lines. */
#define MANY_LEVELS 32

typedef struct Levels {
    double step;
    bool has_step;
    uint32_t count;
    bool is_even; /* most hold as many marks as the one before, which random points do not */
} Levels;

/* Looks at the levels that `least` of the sorted values share, with a step of at most `most`. */
static Levels survey_levels(const double *values, uint32_t count, uint32_t least, double most)
{
    double gaps[MOST_SURVEYED];
    uint32_t gap_count = 0;
    uint32_t repeats = 0;
    for (uint32_t first = 0, end = 0, last = 0, last_size = 0; first < count; first = end) {
        while (end < count && values[end] == values[first])
            end++;
        if (end - first < least)
            continue;
        if (last_size > 0)
            gaps[gap_count++] = values[first] - values[last];
        repeats +=
            end - first == last_size &&
            (gap_count < 2 || fabs(gaps[gap_count - 1] / gaps[gap_count - 2] - 1) < STEP_SLACK);
        last = first;
        last_size = end - first;
    }
    if (gap_count == 0)
        return (Levels){most, true, 1, true};
    qsort(gaps, gap_count, sizeof *gaps, compare_reals);
    double step = fmin(gaps[gap_count / GAPS_PER_STRAY], most);
    uint32_t misses = 0;
    for (uint32_t i = 0; i < gap_count; i++)
        misses += fabs(remainder(gaps[i], step)) > STEP_SLACK * step;
    return (Levels){step, misses <= 2 * STEP_SLACK * gap_count, gap_count + 1,
                    2 * repeats >= gap_count};
}

PointLattice lattice_of_marks(Marks marks)
{
    uint32_t count = LESSER(marks.count, MOST_SURVEYED);
    const Mark *surveyed = marks.items + (marks.count - count) / 2;
    double values[2][MOST_SURVEYED];
    double common = INFINITY;
    for (int axis = 0; axis < 2; axis++) {
        for (uint32_t i = 0; i < count; i++)
            values[axis][i] = axis ? surveyed[i].at.y : surveyed[i].at.x;
        qsort(values[axis], count, sizeof(double), compare_reals);
        common = survey_levels(values[axis], count, 1, common).step;
    }
    PointLattice lattice = {isfinite(common) ? common : 0, 0};
    bool is_even = true;
    for (int axis = 0; axis < 2; axis++) {
        Levels all = survey_levels(values[axis], count, 1, common);
        lattice.step *= all.has_step;
        is_even &= all.is_even;
        /* These show the step even if some rows, or the other axis, are not rounded. */
        Levels shared = survey_levels(values[axis], count, 2, INFINITY);
        if (shared.has_step && shared.count > MANY_LEVELS && !shared.is_even)
            lattice.rounding = fmax(lattice.rounding, shared.step);
    }
    lattice.step = fmax(lattice.step, lattice.rounding);
    return (PointLattice){lattice.step, is_even ? lattice.rounding : lattice.step};
}
