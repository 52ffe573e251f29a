/*
 * The rule for an axis is that its two closest lines are neighbours. That gives the spacing, and
 * every coordinate must then lie on the even lines from the first to the last.
 *
 * What remains is to say which coordinates make one line, since computed ones differ a little from
 * row to row. Gaps that are far narrower than all the others are taken for such jitter. But two
 * small islands far apart look just the same, so the lattice is the coarsest whose lines are even
 * and give each of the grid's rows a cell.
 */
#include "poisson/table/lattice.h"

#include <float.h>
#include <string.h>

/* A line may be 4% of the spacing wide, so its gaps are at least this much less than a spacing. */
#define JITTER_RATIO 16

/* How much of the spacing the rounding of a coordinate's own type may add to the tolerance. */
#define MOST_ROUNDING 0.2

/*
 * Rows that are listed twice should get an error that says so, and not a finer lattice. So this
 * share of the rows may lack a cell. If there is no finer regular lattice, even the second may.
 */
#define SHARE_OF_REPEATS 0.125
#define MOST_SHARE_OF_REPEATS 0.75

#define STEPS_BETWEEN_CHECKS 65536

/* An axis's coordinates, as lines. */
typedef struct Lines {
    Monitor *monitor;
    const double *values;
    size_t count;
    double rounding; /* of the coordinates' type */
    bool is_whole;
    bool may_be_missing;
    double jitter; /* a gap up to this lies within a line */
} Lines;

static bool has_more(const Lines *lines, size_t next)
{
    return next < lines->count &&
           ((next + 1) % STEPS_BETWEEN_CHECKS != 0 || monitor_running(lines->monitor));
}

/* Returns the middle of the line that starts at `next`, and moves that past it. */
static double take_line(const Lines *lines, size_t *next)
{
    const double *values = lines->values;
    size_t begin = (*next)++;
    while (has_more(lines, *next) && values[*next] - values[*next - 1] <= lines->jitter)
        ++*next;
    return values[begin] + (values[*next - 1] - values[begin]) / 2;
}

/*
 * Goes down from a gap between two lines, through all gaps of a like size, and returns the widest
 * that is far narrower than those. Whole numbers have no jitter.
 */
static double jitter_below(const Lines *lines, double narrowest)
{
    double extent = lines->values[lines->count - 1] - lines->values[0];
    double jitter = 0;
    for (double before = INFINITY; !lines->is_whole && narrowest < before;) {
        before = narrowest;
        jitter = 0;
        for (size_t i = 1; has_more(lines, i); i++) {
            double gap = lines->values[i] - lines->values[i - 1];
            if (gap > before / JITTER_RATIO)
                narrowest = LESSER(narrowest, gap);
            else
                jitter = GREATER(jitter, gap);
        }
        /* No finer lattice could be used, and this bounds the number of passes. */
        if (extent / narrowest > MAX_GRID_CELLS)
            return 0;
    }
    return jitter;
}

/* Short gaps settle the spacing first, since a rough one would miscount the lines in a long gap. */
static double refine_spacing(const Lines *lines, double spacing)
{
    bool is_settled = false;
    for (uint64_t reach = 2; !is_settled && reach < 8 * MAX_GRID_CELLS; reach *= 4) {
        double length = 0;
        double steps = 0;
        size_t next = 0;
        is_settled = true;
        for (double before = take_line(lines, &next); has_more(lines, next);) {
            double line = take_line(lines, &next);
            double gap_steps = rint((line - before) / spacing);
            if (gap_steps <= (double)reach) {
                length += line - before;
                steps += gap_steps;
            } else {
                is_settled = false;
            }
            before = line;
        }
        spacing = steps > 0 ? length / steps : spacing;
    }
    return spacing;
}

/* The rule itself. `gap` is one that lies between two lines. */
static AxisFit fit_lines(Lines lines, double gap)
{
    lines.jitter = jitter_below(&lines, gap);
    size_t next = 0;
    AxisFit fit = {.jitter = lines.jitter, .listed_lines = 1, .closest = {0, INFINITY}};
    fit.first = fit.last = take_line(&lines, &next);
    for (; has_more(&lines, next); fit.listed_lines++) {
        double line = take_line(&lines, &next);
        if (line - fit.last < fit.closest[1] - fit.closest[0]) {
            fit.closest[0] = fit.last;
            fit.closest[1] = line;
        }
        fit.last = line;
    }
    double extent = fit.last - fit.first;
    fit.lines = rint(extent / refine_spacing(&lines, fit.closest[1] - fit.closest[0])) + 1;
    fit.spacing = extent / (fit.lines - 1);
    double most = 0;
    for (size_t i = 0; has_more(&lines, i); i++) {
        double offset = lines.values[i] - fit.first;
        double distance = fabs(offset - rint(offset / fit.spacing) * fit.spacing);
        if (!(distance <= most)) {
            most = distance;
            fit.farthest = lines.values[i];
        }
    }
    fit.is_regular = fit.lines <= MAX_GRID_CELLS &&
                     most <= LATTICE_TOLERANCE * fit.spacing +
                                 LESSER(lines.rounding, MOST_ROUNDING * fit.spacing);
    return fit;
}

/* With the widest jitter that leaves the lines even. If none does, errors describe the widest. */
static AxisFit fit_axis(const Lines *lines, double gap)
{
    const AxisFit widest = fit_lines(*lines, gap);
    AxisFit fit = widest;
    while (!fit.is_regular && fit.jitter > 0)
        fit = fit_lines(*lines, fit.jitter);
    bool is_allowed = lines->may_be_missing || fit.lines == (double)fit.listed_lines;
    return fit.is_regular && is_allowed ? fit : widest;
}

static AxisFit single_line(double middle, double jitter)
{
    return (AxisFit){jitter, middle, middle, .lines = 1, .listed_lines = 1, .is_regular = true};
}

static bool has_room(const AxisFit fits[AXES], uint64_t rows, double share_of_repeats)
{
    return (double)(fits[GRID_X].listed_lines * fits[GRID_Y].listed_lines) >=
           (double)rows * (1 - share_of_repeats);
}

static double cells_if_room(const AxisFit fits[AXES], uint64_t rows)
{
    bool is_even = fits[GRID_X].is_regular && fits[GRID_Y].is_regular;
    return is_even && has_room(fits, rows, SHARE_OF_REPEATS)
               ? fits[GRID_X].lines * fits[GRID_Y].lines
               : INFINITY;
}

static bool narrow_jitter(const Lines *lines, AxisFit *fit)
{
    if (fit->jitter == 0 || !monitor_running(lines->monitor))
        return false;
    *fit = fit_axis(lines, fit->jitter);
    return true;
}

/*
 * Narrows the jitter to the lattice with the fewest cells that has room for the rows. If there is
 * none, the error describes the first that has room for some of them.
 */
static void make_room(const Lines lines[AXES], uint64_t rows, AxisFit fits[AXES])
{
    const AxisFit widest_y = fits[GRID_Y];
    AxisFit tried[AXES] = {fits[GRID_X]};
    do {
        tried[GRID_Y] = widest_y;
        do {
            if (cells_if_room(tried, rows) < cells_if_room(fits, rows) ||
                !has_room(fits, rows, MOST_SHARE_OF_REPEATS))
                memcpy(fits, tried, sizeof tried);
        } while (!has_room(tried, rows, SHARE_OF_REPEATS) &&
                 narrow_jitter(&lines[GRID_Y], &tried[GRID_Y]));
    } while (narrow_jitter(&lines[GRID_X], &tried[GRID_X]));
}

void lattice_fit(Monitor *monitor, const Coordinates coordinates[AXES], uint64_t rows,
                 bool may_miss_lines, AxisFit fits[AXES])
{
    Lines lines[AXES];
    double widest_gaps[AXES] = {0, 0};
    for (int axis = 0; axis < AXES; axis++) {
        Coordinates given = coordinates[axis];
        double first = given.values[0];
        double last = given.values[given.count - 1];
        double rounding = fmax(-first, last) * (given.is_float4 ? FLT_EPSILON : DBL_EPSILON);
        lines[axis] = (Lines){monitor,  given.values,         given.count,
                              rounding, first == rint(first), .may_be_missing = may_miss_lines};
        for (size_t i = 1; has_more(&lines[axis], i); i++) {
            lines[axis].is_whole &= given.values[i] == rint(given.values[i]);
            widest_gaps[axis] = GREATER(widest_gaps[axis], given.values[i] - given.values[i - 1]);
        }
        fits[axis] = given.count == 1         ? single_line(first, 0)
                     : isfinite(last - first) ? fit_axis(&lines[axis], widest_gaps[axis])
                                              : (AxisFit){.spacing = INFINITY, .lines = INFINITY};
    }
    /* A single line has no spacing, so its jitter is measured against the other axis's. */
    for (int axis = 0; axis < AXES; axis++) {
        double first = lines[axis].values[0];
        double extent = lines[axis].values[lines[axis].count - 1] - first;
        if (!lines[axis].is_whole && extent <= LATTICE_TOLERANCE * fits[!axis].spacing)
            fits[axis] = single_line(first + extent / 2, widest_gaps[axis]);
    }
    if (!has_room(fits, rows, SHARE_OF_REPEATS))
        make_room(lines, rows, fits);
}
