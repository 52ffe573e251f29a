/*
 * A region's rim is the fixed cells beside it. Without one, its level is undetermined, and the
 * system is singular. With one, two things are known of the exact solution that an iteration only
 * comes near.
 *
 * The first is the maximum principle. Without a source, each cell is a weighted mean of its
 * neighbours, so none lies outside the range of the rim. Clamping to that range can only bring a
 * value nearer to the truth, and it makes a lake exactly flat. The other fills may overshoot, and
 * the caller chooses whether they are clamped.
 *
 * The second is that a rim of whole numbers often has a fill of whole numbers, as on a plane. An
 * integer band truncates, so it would store 99.99999999 as 99. But to round a value because it is
 * near a whole number would spoil the differences between cells, which are far smaller than the
 * range that the solver's accuracy follows. So a region is rounded as a whole or not at all, and
 * only if that gives the exact solution: the flows of the whole numbers must balance in every cell,
 * or a plate must be straight. Where conductivities differ, nothing is rounded. Whole numbers that
 * span millions are solved to a finer tolerance, or the error could not be told from a fraction.
 */
#include "poisson/rims.h"

#include <string.h>

#include "engine/cpu.h"
#include "poisson/regions.h"

/* The stopping rule leaves errors of up to this many tolerances of the values' range. */
#define ERROR_PER_TOLERANCE 10

/* That of the default tolerance. A rough solution is smooth, and must not be cut into terraces. */
#define COARSEST_ROUNDING 1e-7

/* Rounding is sure to find the whole numbers if the error is within this. */
#define ROUNDABLE_ERROR 0.25

RIM_PASSES(DEFINE_CPU_PASS)

static bool rims_open(const Problem *problem, Rims *rims)
{
    Workspace *device = problem->device;
    *rims = (Rims){.stencil = problem->stencil, .value = problem->value};
    return regions_open(device, problem->grids, false, &rims->regions) &&
           (rims->of_region = ALLOCATE_ZEROED(device, Rim, rims->regions.run_count)) &&
           RUN_PASS(device, measure_rim, rims, stencil_cells(&problem->stencil));
}

static void rims_close(const Problem *problem, const Rims *rims)
{
    regions_close(problem->device, &rims->regions);
    RELEASE(problem->device, rims->of_region, rims->check, rims->data_ranges, rims->kinds);
}

static bool close_with_check(const Problem *problem, const Rims *rims, RimCheck *check)
{
    if (!workspace_copy(problem->device, check, rims->check, sizeof *check))
        return false;
    rims_close(problem, rims);
    return true;
}

bool refuse_region(const Problem *problem, uint64_t cell)
{
    return monitor_refuse(workspace_monitor(problem->device), SQLSTATE_INVALID_VALUE,
                          "Nothing flows through a wall or out of the grid, so each region needs a "
                          "cell with a value. To leave a region out, give it a conductivity of 0.",
                          "%s is in a region that has no fixed cell",
                          problem->grids->name_cell(problem->grids->context, cell).text);
}

bool check_rims(Problem *problem)
{
    Workspace *device = problem->device;
    Rims rims;
    RimCheck check;
    if (!rims_open(problem, &rims) || !(rims.check = ALLOCATE_ZEROED(device, RimCheck, 1)) ||
        !RUN_PASS(device, check_rim, &rims, stencil_cells(&problem->stencil)) ||
        !close_with_check(problem, &rims, &check))
        return false;
    problem->has_walls = check.touches_wall;
    return !check.first_without_rim || refuse_region(problem, ~check.first_without_rim);
}

static bool measure_ranges(const Problem *problem, Rims *rims)
{
    Workspace *device = problem->device;
    if (!rims_open(problem, rims))
        return false;
    rims->data_ranges = ALLOCATE_ZEROED(device, ValueRange, problem->stencil.grids);
    rims->kinds = UPLOAD(device, uint8_t, problem->kinds, problem->stencil.grids);
    return rims->data_ranges && rims->kinds &&
           RUN_PASS(device, measure_data, rims, stencil_cells(&problem->stencil));
}

bool tighten_for_whole_numbers(const Problem *problem, double *tolerance)
{
    Workspace *device = problem->device;
    double accuracy = ERROR_PER_TOLERANCE * *tolerance;
    if (accuracy > COARSEST_ROUNDING || accuracy * 2 * problem->greatest_value <= ROUNDABLE_ERROR)
        return true;
    Rims rims;
    RimCheck check;
    if (!measure_ranges(problem, &rims) || !(rims.check = ALLOCATE_ZEROED(device, RimCheck, 1)) ||
        !RUN_PASS(device, measure_band, &rims, stencil_cells(&problem->stencil)) ||
        !close_with_check(problem, &rims, &check))
        return false;
    *tolerance /= fmax(accuracy * (double)check.widest_band / ROUNDABLE_ERROR, 1);
    return true;
}

bool tidy_solution(const Problem *problem)
{
    Workspace *device = problem->device;
    uint32_t grids = problem->stencil.grids;
    const uint8_t *kinds = problem->kinds;
    if (!memchr(kinds, GRID_OF_VOIDS, grids) && !memchr(kinds, GRID_OF_FLOWS, grids))
        return true;
    Rims rims;
    if (!measure_ranges(problem, &rims))
        return false;
    rims.clamp = problem->options->clamp;
    rims.is_plate = problem->options->biharmonic;
    rims.accuracy = LESSER(ERROR_PER_TOLERANCE * problem->options->tolerance, COARSEST_ROUNDING);
    if (!RUN_PASS(device, find_fraction, &rims, stencil_cells(&problem->stencil)) ||
        !RUN_PASS(device, tidy_cell, &rims, stencil_cells(&problem->stencil)))
        return false;
    rims_close(problem, &rims);
    return true;
}
