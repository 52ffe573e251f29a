/*
 * A small gap between two coordinates is either jitter within a line, or the spacing of lines of
 * which many are missing. So an axis has a reading for each clear break in the sizes of its gaps,
 * and a grid takes the pair of readings with the fewest cells that has room for its rows.
 */
#include "poisson/table/lattice.h"

#include <float.h>

#define CLEAR_BREAK 16
#define MAX_READINGS 4
#define GAPS_TO_TRY 8
#define STEPS_BETWEEN_CHECKS 65536

/* Fewer lines may be nearly evenly spaced by chance. */
#define LEAST_ROUNDED_LINES 5

/* How much of the spacing the rounding of a coordinate's own type may add to the tolerance. */
#define MOST_ROUNDING 0.2

typedef struct Ruler {
    Monitor *monitor;
    const double *values;
    size_t count;
    double rounding;
    double jitter; /* a gap up to this lies within a line */
} Ruler;

typedef struct Reading {
    double jitter;
    double first;
    double last;
    double spacing;
    double lines;
    size_t listed_lines;
    bool fits;
} Reading;

/* From the coarsest to the finest. */
typedef struct Readings {
    Reading items[MAX_READINGS + 1];
    int count;
    bool is_whole;
} Readings;

static bool has_more(const Ruler *ruler, size_t next)
{
    return next < ruler->count &&
           ((next + 1) % STEPS_BETWEEN_CHECKS != 0 || monitor_running(ruler->monitor));
}

/* Returns the middle of the line that starts at `next`, and moves that past it. */
static double take_line(const Ruler *ruler, size_t *next)
{
    const double *values = ruler->values;
    size_t begin = (*next)++;
    while (*next < ruler->count && values[*next] - values[*next - 1] <= ruler->jitter)
        ++*next;
    return values[begin] + (values[*next - 1] - values[begin]) / 2;
}

/* The gaps nearest to a bound on either side: infinite or 0 if there is none. */
typedef struct Gaps {
    double above;
    double up_to;
} Gaps;

static Gaps gaps_around(const Ruler *ruler, double bound)
{
    Gaps gaps = {INFINITY, 0};
    for (size_t i = 1; has_more(ruler, i); i++) {
        double gap = ruler->values[i] - ruler->values[i - 1];
        if (gap > bound)
            gaps.above = LESSER(gaps.above, gap);
        else
            gaps.up_to = GREATER(gaps.up_to, gap);
    }
    return gaps;
}

/* Short gaps settle the spacing first, since a rough one would miscount the lines in a long gap. */
static double refine_spacing(const Ruler *ruler, double spacing)
{
    bool is_settled = false;
    for (uint64_t reach = 2; !is_settled && reach < 8 * MAX_GRID_CELLS; reach *= 4) {
        double length = 0;
        double steps = 0;
        size_t next = 0;
        is_settled = true;
        for (double before = take_line(ruler, &next); has_more(ruler, next);) {
            double line = take_line(ruler, &next);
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

static double tolerance_for(const Ruler *ruler, double spacing)
{
    return LATTICE_TOLERANCE * spacing + LESSER(ruler->rounding, MOST_ROUNDING * spacing);
}

static double distance_from_lattice(double offset, double spacing)
{
    return fabs(offset - rint(offset / spacing) * spacing);
}

static double farthest_from_lattice(const Ruler *ruler, const Reading *reading, double *distance)
{
    double farthest = ruler->values[0];
    *distance = 0;
    for (size_t i = 0; has_more(ruler, i); i++) {
        double off = distance_from_lattice(ruler->values[i] - reading->first, reading->spacing);
        if (!(off <= *distance)) {
            *distance = off;
            farthest = ruler->values[i];
        }
    }
    return farthest;
}

/* Without a spacing, it starts from that of the closest two lines. */
static Reading read_axis(const Ruler *ruler, double spacing)
{
    size_t next = 0;
    Reading reading = {.jitter = ruler->jitter, .listed_lines = 1};
    reading.first = reading.last = take_line(ruler, &next);
    double closest = INFINITY;
    for (; has_more(ruler, next); reading.listed_lines++) {
        double line = take_line(ruler, &next);
        closest = LESSER(closest, line - reading.last);
        reading.last = line;
    }
    spacing = spacing > 0 ? spacing : refine_spacing(ruler, closest);
    double steps = rint((reading.last - reading.first) / spacing);
    reading.lines = steps + 1;
    reading.spacing = (reading.last - reading.first) / steps;
    double distance;
    farthest_from_lattice(ruler, &reading, &distance);
    reading.fits =
        reading.lines > MAX_GRID_CELLS || distance <= tolerance_for(ruler, reading.spacing);
    return reading;
}

static bool is_whole(const Ruler *ruler)
{
    for (size_t i = 0; has_more(ruler, i); i++)
        if (ruler->values[i] != rint(ruler->values[i]))
            return false;
    return true;
}

static double common_divisor(const Ruler *ruler)
{
    double divisor = 0;
    for (size_t i = 1; has_more(ruler, i) && divisor != 1; i++)
        for (double gap = ruler->values[i] - ruler->values[i - 1]; gap > 0;) {
            double rest = fmod(divisor, gap);
            divisor = gap;
            gap = rest;
        }
    return divisor;
}

/* Even steps, rounded to whole numbers, differ by 1. Their common divisor would mean nothing. */
static bool looks_rounded(const Ruler *ruler, const Reading *reading)
{
    return reading->listed_lines >= LEAST_ROUNDED_LINES &&
           gaps_around(ruler, INFINITY).up_to - gaps_around(ruler, 0).above <= 1;
}

static Readings read_every_way(Ruler ruler, Absence absent)
{
    Readings readings = {.is_whole = is_whole(&ruler)};
    double first = ruler.values[0];
    double extent = ruler.values[ruler.count - 1] - first;
    if (ruler.count == 1 || !isfinite(extent)) {
        readings.items[readings.count++] =
            (Reading){0, first, first, extent, ruler.count == 1 ? 1 : INFINITY, ruler.count, true};
        return readings;
    }
    /* Whole numbers have no jitter. Scattered ones need not have two neighbours. */
    if (readings.is_whole) {
        Reading reading = read_axis(&ruler, 0);
        if (absent == ABSENT_SOLVE && !reading.fits && !looks_rounded(&ruler, &reading))
            reading = read_axis(&ruler, common_divisor(&ruler));
        readings.items[readings.count++] = reading;
        return readings;
    }
    double least = gaps_around(&ruler, INFINITY).up_to;
    while (least > 0 && readings.count < MAX_READINGS) {
        ruler.jitter = least / CLEAR_BREAK;
        Gaps gaps = gaps_around(&ruler, ruler.jitter);
        bool is_too_fine = extent / least > MAX_GRID_CELLS;
        if (gaps.above < least && !is_too_fine) {
            least = gaps.above;
            continue;
        }
        readings.items[readings.count++] = read_axis(&ruler, 0);
        least = is_too_fine ? 0 : gaps.up_to;
    }
    return readings;
}

/* With no spacing of its own, a single line measures its jitter against the other axis. */
static void add_single_line(const Ruler *ruler, Readings *readings, double other_spacing)
{
    double extent = ruler->values[ruler->count - 1] - ruler->values[0];
    double middle = ruler->values[0] + extent / 2;
    if (readings->is_whole || extent == 0 || !(extent <= LATTICE_TOLERANCE * other_spacing))
        return;
    for (int i = readings->count++; i > 0; i--)
        readings->items[i] = readings->items[i - 1];
    readings->items[0] = (Reading){extent, middle, middle, 0, 1, 1, true};
}

/* The lower, the better. Infinite for a pair that will not do. */
static double rank_pair(const LatticeQuestion *question, const Reading *x, const Reading *y)
{
    double cells = x->lines * y->lines;
    if (!x->fits || !y->fits || !(cells <= (double)question->most_cells))
        return INFINITY;
    uint64_t room = x->listed_lines * y->listed_lines;
    if (question->rows - question->rows / 8 <= room)
        return cells;
    /* Otherwise cells are listed twice, and the lattice serves to name one. */
    bool is_exact =
        room == question->coordinates[GRID_X].count * question->coordinates[GRID_Y].count;
    return is_exact || question->rows <= 4 * room ? 2.0 * MAX_GRID_CELLS - cells : INFINITY;
}

/* How often two lines lie this far apart, with at most one stray line between them. */
static size_t count_steps(const Ruler *ruler, double spacing)
{
    double tolerance = tolerance_for(ruler, spacing);
    size_t steps = 0;
    size_t next = 0;
    double earlier = -INFINITY;
    for (double before = take_line(ruler, &next); has_more(ruler, next);) {
        double line = take_line(ruler, &next);
        bool is_step = fabs(line - before - spacing) <= tolerance ||
                       fabs(line - earlier - spacing) <= tolerance;
        steps += is_step;
        earlier = is_step ? -INFINITY : before;
        before = line;
    }
    return steps;
}

/* The one among the first gaps that recurs most, and the least of those. */
static double usual_gap(const Ruler *ruler)
{
    double usual = INFINITY;
    size_t most = 0;
    size_t next = 0;
    double before = take_line(ruler, &next);
    for (int tried = 0; tried < GAPS_TO_TRY && has_more(ruler, next); tried++) {
        double line = take_line(ruler, &next);
        size_t steps = count_steps(ruler, line - before);
        if (steps > most || (steps == most && line - before < usual)) {
            most = steps;
            usual = line - before;
        }
        before = line;
    }
    return usual;
}

static bool is_stray_gap(const Ruler *ruler, double gap, double spacing)
{
    return gap < spacing / 2 || distance_from_lattice(gap, spacing) >
                                    tolerance_for(ruler, spacing) * rint(gap / spacing);
}

/* Looks for a line that breaks the step of the others. */
static bool find_stray(const Ruler *ruler, LatticeAnswer *answer, int axis)
{
    double spacing = usual_gap(ruler);
    size_t next = 0;
    double first = take_line(ruler, &next);
    for (double before = first; has_more(ruler, next);) {
        double line = take_line(ruler, &next);
        if (is_stray_gap(ruler, line - before, spacing)) {
            bool blames_first = before == first && next < ruler->count &&
                                !is_stray_gap(ruler, take_line(ruler, &next) - line, spacing);
            *answer = (LatticeAnswer){LATTICE_IRREGULAR, .stray_axis = axis,
                                      .stray = blames_first ? first : line};
            answer->spacings[axis] = spacing;
            return true;
        }
        before = line;
    }
    return false;
}

static LatticeAnswer blame(Ruler ruler, const Reading *reading, int axis)
{
    ruler.jitter = reading->jitter;
    LatticeAnswer answer = {LATTICE_IRREGULAR, .stray_axis = axis};
    if (find_stray(&ruler, &answer, axis))
        return answer;
    double distance;
    answer.stray = farthest_from_lattice(&ruler, reading, &distance);
    answer.spacings[axis] = reading->spacing;
    return answer;
}

static LatticeAnswer explain_failure(const Ruler *rulers, const Readings *readings)
{
    LatticeAnswer answer = {.verdict = LATTICE_TOO_LARGE};
    for (int axis = 0; axis < AXES; axis++) {
        const Reading *reading = readings[axis].items;
        const Reading *finest = reading + readings[axis].count - 1;
        while (reading < finest && reading->fits && reading->listed_lines <= 2)
            reading++;
        if (!reading->fits)
            return blame(rulers[axis], reading, axis);
        answer.lines[axis] = reading->lines;
        answer.spacings[axis] = reading->spacing;
    }
    return answer;
}

/* Where no line may be missing, one at 2.5 among whole numbers is a mistake, and no finer step. */
static bool has_stray_line(Ruler ruler, const Readings *readings, const Reading *chosen,
                           LatticeAnswer *answer, int axis)
{
    if (chosen->lines == (double)chosen->listed_lines ||
        (readings->is_whole && chosen->spacing == 1))
        return false;
    ruler.jitter = chosen->jitter;
    for (const Reading *coarser = chosen; coarser-- > readings->items;)
        ruler.jitter = coarser->fits ? ruler.jitter : coarser->jitter;
    return find_stray(&ruler, answer, axis);
}

static Ruler ruler_over(Monitor *monitor, Coordinates given)
{
    double size = fmax(fabs(given.values[0]), fabs(given.values[given.count - 1]));
    return (Ruler){monitor, given.values, given.count,
                   size * (given.is_float4 ? FLT_EPSILON : DBL_EPSILON), 0};
}

LatticeAnswer lattice_find(const LatticeQuestion *question)
{
    Ruler rulers[AXES];
    Readings readings[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        rulers[axis] = ruler_over(question->monitor, question->coordinates[axis]);
        readings[axis] = read_every_way(rulers[axis], question->absent);
    }
    double x_spacing = readings[GRID_X].items[0].spacing;
    add_single_line(&rulers[GRID_X], &readings[GRID_X], readings[GRID_Y].items[0].spacing);
    add_single_line(&rulers[GRID_Y], &readings[GRID_Y], x_spacing);

    const Reading *chosen[AXES] = {NULL, NULL};
    double best = INFINITY;
    for (int i = 0; i < readings[GRID_X].count; i++)
        for (int j = 0; j < readings[GRID_Y].count; j++) {
            const Reading *x = &readings[GRID_X].items[i];
            const Reading *y = &readings[GRID_Y].items[j];
            double rank = rank_pair(question, x, y);
            if (rank < best) {
                best = rank;
                chosen[GRID_X] = x;
                chosen[GRID_Y] = y;
            }
        }
    if (!chosen[GRID_X])
        return explain_failure(rulers, readings);

    LatticeAnswer answer = {.verdict = LATTICE_FOUND};
    for (int axis = 0; axis < AXES; axis++) {
        const Reading *reading = chosen[axis];
        if (question->absent == ABSENT_ERROR &&
            has_stray_line(rulers[axis], &readings[axis], reading, &answer, axis))
            break;
        answer.axes[axis] = (Axis){reading->first, reading->last, (uint32_t)reading->lines};
    }
    return answer;
}
