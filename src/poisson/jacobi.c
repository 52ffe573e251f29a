/*
 * Jacobi's iteration, plain and hierarchical (Islam and Wang, 2022).
 *
 * A plain sweep replaces each free cell with the weighted mean of its neighbours, plus its share of
 * the source. It does little arithmetic for the memory that it reads. A cycle of the hierarchical
 * method loads a tile into fast memory, sweeps it several times while the cells around it stay as
 * they were, and writes it back. Tiles overlap, and each cell is taken from the tile in which it
 * lies furthest from the edge, where the stale neighbours matter least.
 *
 * Both read one buffer and write another, so the order of the cells and the tiles cannot show. Both
 * need sweeps in proportion to the square of the grid's side, so they are here to be studied, and
 * multigrid is the default. This file lays out the tiles and decides when to measure the residual.
 * The sweeps are in cpu_jacobi.c and kernels/poisson.
 */
#include "poisson/jacobi.h"

#include "poisson/convergence.h"

#define DEFAULT_MAX_SWEEPS 10000000
#define SUB_ITERATIONS_1D 16
#define SUB_ITERATIONS_2D 32

/*
 * Sweeps can leave a tiny residual while a good conductor behind a poor one is still far from its
 * value. Whoever asks for this tolerance, the default, wants the solution, so multigrid confirms
 * or corrects it. A looser one shows the method as it was published.
 */
#define FINISHED_TOLERANCE 1e-8

/*
 * The most iterations between two measurements of the residual, each of which costs about two
 * sweeps.
 */
#define MAX_STRIDE 65536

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
    bool is_1d = stencil->height == 1;
    uint32_t most = is_1d ? MAX_TILE_1D : MAX_TILE_2D;
    if (options->tile < 2 || options->tile > most || options->overlap >= options->tile ||
        options->overlap % 2 != 0 || options->sub_iterations > MAX_SUB_ITERATIONS) {
        Error error = error_make(SQLSTATE_INVALID_VALUE,
                                 "a tile of %u with an overlap of %u does not suit a %d-D grid",
                                 options->tile, options->overlap, is_1d ? 1 : 2);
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
                           : is_1d                 ? SUB_ITERATIONS_1D
                                                   : SUB_ITERATIONS_2D;
    RELEASE(problem->host, reaches);
    return true;
}

/*
 * How many iterations to run before the next measurement. The residual falls ever more slowly, so
 * extrapolating its last rate does not overshoot, and the solve stops at the same count as if every
 * iteration were measured.
 */
static uint64_t next_stride(uint64_t stride, double before, double after, double tolerance)
{
    double left = (double)stride * log(tolerance / after) / log(after / before);
    double most = LESSER(4 * (double)stride, MAX_STRIDE);
    return (uint64_t)(after < before ? fmax(fmin(0.9 * left, most), 1) : most);
}

static bool iterate(Relaxer *relaxer, Convergence *convergence, BatchStatus *status,
                    uint64_t *iterations)
{
    const Problem *problem = relaxer->problem;
    const SolverOptions *options = problem->options;
    uint64_t limit = options->max_iterations
                         ? options->max_iterations
                         : DEFAULT_MAX_SWEEPS / GREATER(relaxer->pass.sub_iterations, 1);
    for (uint64_t stride = 1; status->unsolved_grid;) {
        double before = status->unsolved_residual.real;
        stride = LESSER(stride, limit - *iterations);
        if (!convergence_may_continue(problem, status, *iterations, limit) ||
            !ON_DEVICE(problem->device, relax)(relaxer, stride))
            return false;
        *iterations += stride;
        convergence->value = relaxer->pass.from;
        if (!convergence_measure(problem, convergence, TEST_CONVERGENCE, status))
            return false;
        stride = next_stride(stride, before, status->unsolved_residual.real, options->tolerance);
    }
    return true;
}

bool solve_by_jacobi(const Problem *problem, Outcome *outcome)
{
    Workspace *device = problem->device;
    size_t bytes = stencil_cells(&problem->stencil) * sizeof(double);
    double *spare = workspace_allocate(device, bytes);
    Relaxer relaxer = {problem, {problem->stencil, problem->value, spare, {0}, {0}, 0}, NULL};
    Convergence convergence;
    BatchStatus status;
    if (!spare ||
        (problem->options->method == POISSON_HIERARCHICAL && !lay_tiles(problem, &relaxer.pass)) ||
        !convergence_open(problem, &convergence) ||
        !convergence_begin(problem, &convergence, &status) ||
        !workspace_copy(device, spare, problem->value, bytes))
        return false;
    uint64_t iterations = 0;
    bool solved = iterate(&relaxer, &convergence, &status, &iterations);
    ON_DEVICE(device, relaxer_close)(&relaxer);
    if (!solved ||
        (relaxer.pass.from == spare && !workspace_copy(device, problem->value, spare, bytes)))
        return false;
    RELEASE(device, spare);
    convergence.value = problem->value;
    if (problem->options->tolerance <= FINISHED_TOLERANCE &&
        !finish_by_multigrid(problem, &convergence, &status, outcome))
        return false;
    outcome_raise(outcome, &status, iterations);
    convergence_close(problem, &convergence);
    return true;
}
