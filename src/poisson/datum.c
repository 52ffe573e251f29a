/*
 * Adding a constant to every value changes no flow. But a tolerance and a rounding error are both
 * shares of the values' size, so heads of 1,000,000 ± 10 would lose five digits. Such a grid is
 * solved for its heights above a datum, which is its value farthest from 0.
 *
 * That is done if no fixed value is under half the datum. The differences are then exact
 * (Sterbenz's lemma), so the fixed cells get their bits back without a copy. In any other grid the
 * range is at least half the size, and a datum would gain nothing.
 */
#include "engine/cpu_sum.h"
#include "poisson/datum_steps.h"
#include "poisson/problem.h"

DATUM_PASSES(DEFINE_CPU_PASS)

/* The terms give the farthest value exactly, and the nearest only to within rounding. */
static double datum_of(const double reach[DATUM_TERMS])
{
    double farthest = reach[MOST_ABOVE_ZERO] - reach[MOST_BELOW_ZERO];
    bool has_one_sign = reach[MOST_ABOVE_ZERO] == 0 || reach[MOST_BELOW_ZERO] == 0;
    return has_one_sign && fabs(farthest) * reach[MOST_RECIPROCAL] < 2 - 1e-9 ? farthest : 0;
}

bool subtract_datums(Problem *problem)
{
    Workspace *device = problem->device;
    uint32_t grids = problem->stencil.grids;
    Datums datums = {problem->stencil, .value = problem->value};
    if (!RUN_PASS(device, reach_of_value, &datums, problem->sums))
        return false;
    SumTerms *reaches = DOWNLOAD(device, problem->host, SumTerms, problem->sums.totals, grids);
    double *of_grid = ALLOCATE(problem->host, double, grids);
    if (!reaches || !of_grid)
        return false;
    bool has_any = false;
    for (uint32_t grid = 0; grid < grids; grid++)
        has_any |= (of_grid[grid] = datum_of(reaches[grid].of)) != 0;
    if (has_any)
        datums.of_grid = problem->datums = UPLOAD(device, double, of_grid, grids);
    RELEASE(problem->host, reaches, of_grid);
    return !has_any || (datums.of_grid && RUN_PASS(device, subtract_datum, &datums,
                                                   stencil_cells(&problem->stencil)));
}

bool add_datums(const Problem *problem)
{
    Datums datums = {problem->stencil, problem->value, problem->datums};
    return !datums.of_grid ||
           RUN_PASS(problem->device, add_datum, &datums, stencil_cells(&problem->stencil));
}
