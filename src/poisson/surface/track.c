/*
 * A thin plate tilts for nothing. If its pins lie along a transect or a ship's track, it will tilt
 * as steeply as it must to explain their heights by their small offsets from the line, be those
 * jitter, a gentle bend or the curve of the globe. It carries that slope on to the grid's corners.
 *
 * So such a plate is laid over a trend, and what departs from the trend is put under tension. The
 * trend is the pins' least-squares plane, whose slope across the track is damped as far as the pins
 * are narrow beside the grid. The tension lets a departure carry its slopes about half way to the
 * next pin, which changes little along the track. Both fade continuously as the pins spread out.
 */
#include "poisson/surface/track.h"

#include "engine/cpu_sum.h"
#include "poisson/surface/track_steps.h"

/* There is no tension on pins that are as wide as this share of their length and of the grid. */
#define WIDEST_TRACK 0.4

/* Any less, and the plate sags between pins. Any more, and noisy pins throw it off to the sides. */
#define CARRY_SPACINGS 0.5

/*
 * The trend keeps all its slope across pins that span this share of the grid's width. It then spans
 * about three times their range. Pins that are very long and thin need twice the share.
 */
#define WELL_SPREAD 0.3

/* In the ground's unit, squared. Pins that are nearer than this differ only by rounding. */
#define LEAST_VARIANCE 1e-12

TRACK_PASSES(DEFINE_CPU_PASS)

static bool take_totals(const Problem *problem, SumTerms *totals)
{
    return workspace_copy(problem->device, totals, problem->sums.totals, sizeof *totals);
}

/* The spread is 0 for a line, and 1 for the widest track. */
static double tension_for(double spread, double spacing, double length, double grid_width)
{
    if (spread >= 1)
        return 0;
    double carry = CARRY_SPACINGS * spacing / (1 - spread);
    /* A narrow strip of cells bends as a beam, and less tension holds it. */
    double strip = grid_width * grid_width / (grid_width * grid_width + spacing * spacing);
    /* Any weaker, and rounding would hide it from the solver. */
    double least = (1 - spread) * SLACK / (length * length);
    return fmax(strip / (carry * carry), least);
}

bool restrain_track(const Problem *problem, const Pinning *pinning, Restraint *restraint)
{
    Workspace *device = problem->device;
    Track track = {.pinning = *pinning};
    SumTerms sums;
    if (!RUN_PASS(device, sum_track_pin, &track, problem->sums) || !take_totals(problem, &sums))
        return false;
    double pins = sums.of[SUM_PINS];
    track.mean = (Position){sums.of[SUM_EAST] / pins, sums.of[SUM_NORTH] / pins};
    track.mean_height = sums.of[SUM_HEIGHT] / pins;
    if (!RUN_PASS(device, spread_track_pin, &track, problem->sums) || !take_totals(problem, &sums))
        return false;

    /* The pins' principal axes. */
    const double *moments = sums.of;
    double middle = (moments[EAST_EAST] + moments[NORTH_NORTH]) / 2;
    double excess = (moments[EAST_EAST] - moments[NORTH_NORTH]) / 2;
    double radius = hypot(excess, moments[EAST_NORTH]);
    double angle = atan2(moments[EAST_NORTH], excess) / 2;
    Position along = track.along = (Position){cos(angle), sin(angle)};
    Position across = turned(along);
    double variance_along = fmax((middle + radius) / pins, LEAST_VARIANCE);
    double variance_across = fmax((middle - radius) / pins, LEAST_VARIANCE);
    Position rise = {moments[EAST_HEIGHT] / pins, moments[NORTH_HEIGHT] / pins};

    if (!RUN_PASS(device, reach_track_cell, &track, problem->sums) || !take_totals(problem, &sums))
        return false;
    const double *reaches = sums.of;
    double length = fmax(reaches[PINS_AHEAD] + reaches[PINS_BEHIND], 1);
    double width = reaches[PINS_LEFT] + reaches[PINS_RIGHT];
    double grid_width = fmax(reaches[CELLS_LEFT] + reaches[CELLS_RIGHT], 1);

    /* One stray pin makes a track wide, but not its fit sure. An even band has this variance. */
    double sure_width = fmin(width, sqrt(12 * variance_across));
    double enough = fmax(WELL_SPREAD, 2 * WELL_SPREAD - width / length) * grid_width;
    double kept = pow(fmin(sure_width / enough, 1), 3);
    double slope_along = dot(rise, along) / variance_along;
    double slope_across = kept * dot(rise, across) / variance_across;
    Position slope = {slope_along * along.east + slope_across * across.east,
                      slope_along * along.north + slope_across * across.north};
    double spacing = fmax(length / pins, sqrt(length * width / pins));
    *restraint = (Restraint){
        tension_for(width / (WIDEST_TRACK * fmax(length, grid_width)), spacing, length, grid_width),
        {track.mean_height - dot(slope, track.mean), slope}};
    return true;
}
