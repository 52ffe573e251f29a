/* Runs either Jacobi method until the residual has fallen by the tolerance. */
#include "poisson/jacobi.h"

#include "poisson/gauge.h"

#define USUAL_SWEEPS 10000000
#define SUB_ITERATIONS_1D 16
#define SUB_ITERATIONS_2D 32

/* Between two looks at the residual. A look costs about two sweeps. */
#define MOST_STRIDE 65536

static TileAxis axis_over(int origin, int end, const SolverOptions *options)
{
    int size = (int)options->tile;
    int overlap = (int)options->overlap;
    int extent = end - origin;
    return (TileAxis){origin, extent, size, overlap,
                      extent <= size ? 1 : divide_up(extent - overlap, size - overlap)};
}

static bool lay_tiles(const Problem *problem, Relaxation *pass)
{
    const SolverOptions *options = problem->options;
    const Stencil *stencil = &problem->stencil;
    Workspace *device = problem->device;
    bool is_flat = stencil->height == 1;
    uint32_t most = is_flat ? MAX_TILE_1D : MAX_TILE_2D;
    if (options->tile < 2 || options->tile > most || options->overlap >= options->tile ||
        options->overlap % 2 != 0 || options->sub_iterations > MAX_SUB_ITERATIONS) {
        Error error = error_make(SQLSTATE_INVALID_VALUE,
                                 "a tile of %u with an overlap of %u does not suit a %d-D grid",
                                 options->tile, options->overlap, is_flat ? 1 : 2);
        error_hint(&error, "Option \"tile\" must be from 2 to %u.", most);
        return monitor_fail(workspace_monitor(device), &error);
    }
    SumTerms *reaches =
        RUN_PASS(device, reach_of_cell, pass, problem->sums)
            ? DOWNLOAD(device, problem->host, SumTerms, problem->sums.totals, stencil->grids)
            : NULL;
    if (!reaches)
        return false;
    for (uint32_t grid = 1; grid < stencil->grids; grid++)
        combine_terms(reaches, &reaches[grid], 0, BOX_TERMS);
    const double *reach = reaches->of;
    pass->across =
        axis_over((int)(stencil->width - reach[FROM_RIGHT]), (int)reach[FROM_LEFT], options);
    pass->down =
        axis_over((int)(stencil->height - reach[FROM_BOTTOM]), (int)reach[FROM_TOP], options);
    pass->sub_iterations = options->sub_iterations ? options->sub_iterations
                           : is_flat               ? SUB_ITERATIONS_1D
                                                   : SUB_ITERATIONS_2D;
    RELEASE(problem->host, reaches);
    return true;
}

/*
 * The residual falls ever more slowly, so its last rate never overstates what is left to do, and
 * the count comes out as if every iteration were checked.
 */
static uint64_t next_stride(uint64_t stride, double before, double after, double tolerance)
{
    double left = (double)stride * log(tolerance / after) / log(after / before);
    double most = LESSER(4 * (double)stride, MOST_STRIDE);
    return (uint64_t)(after < before ? fmax(fmin(0.9 * left, most), 1) : most);
}

static bool iterate(Relaxer *relaxer, Gauge *gauge, Outcome *outcome)
{
    const Problem *problem = relaxer->problem;
    const SolverOptions *options = problem->options;
    uint64_t limit = options->max_iterations
                         ? options->max_iterations
                         : USUAL_SWEEPS / GREATER(relaxer->pass.sub_iterations, 1);
    uint64_t iterations = 0;
    Verdict verdict;
    if (!gauge_measure(problem, gauge, HARMONIC, JUDGE, &verdict))
        return false;
    for (uint64_t stride = 1; verdict.unsolved_grid;) {
        double before = verdict.unsolved_residual.real;
        stride = LESSER(stride, limit - iterations);
        if (!gauge_go_on(problem, &verdict, iterations, limit) ||
            !ON_DEVICE(problem->device, relax)(relaxer, stride))
            return false;
        iterations += stride;
        gauge->value = relaxer->pass.from;
        if (!gauge_measure(problem, gauge, HARMONIC, JUDGE, &verdict))
            return false;
        stride = next_stride(stride, before, verdict.unsolved_residual.real, options->tolerance);
    }
    outcome_raise(outcome, &verdict, iterations);
    return true;
}

bool solve_by_jacobi(const Problem *problem, Outcome *outcome)
{
    Workspace *device = problem->device;
    size_t bytes = stencil_cells(&problem->stencil) * sizeof(double);
    double *spare = workspace_allocate(device, bytes);
    Relaxer relaxer = {problem, {problem->stencil, problem->value, spare, {0}, {0}, 0}, NULL};
    Gauge gauge;
    Verdict verdict;
    if (!spare ||
        (problem->options->method == POISSON_HIERARCHICAL && !lay_tiles(problem, &relaxer.pass)) ||
        !gauge_open(problem, &gauge) || !gauge_begin(problem, &gauge, HARMONIC) ||
        !gauge_measure(problem, &gauge, HARMONIC, FIND_REFERENCE, &verdict) ||
        !workspace_copy(device, spare, problem->value, bytes))
        return false;
    bool solved = iterate(&relaxer, &gauge, outcome);
    ON_DEVICE(device, relaxer_close)(&relaxer);
    if (!solved ||
        (relaxer.pass.from == spare && !workspace_copy(device, problem->value, spare, bytes)))
        return false;
    gauge_close(problem, &gauge);
    RELEASE(device, spare);
    return true;
}
