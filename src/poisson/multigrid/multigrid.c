/*
 * The default solver: flexible conjugate gradients, preconditioned by one multigrid cycle.
 *
 * Smoothing sweeps quickly remove the part of the error that varies from cell to cell. What is left
 * is smooth, so a coarser level can represent it, and the same is done there. A cycle over all
 * levels costs a few sweeps of the finest, and the number of iterations hardly grows with the grid.
 * The flexible form of conjugate gradients makes each direction conjugate to the last one
 * explicitly, so it tolerates a preconditioner that is not exactly linear. The residual is computed
 * afresh from the values in each iteration, so the cycle may work in floats without limiting the
 * accuracy.
 *
 * There are two hierarchies of levels. Coarse lattices (geometric multigrid, in levels.c) are
 * several times quicker, but cannot follow a narrow passage or a small island of a good conductor.
 * Aggregates (algebraic multigrid, in aggregates.c) can, and take over if progress is slow. An
 * error that the lattices miss may leave too small a residual to notice. So with walls or a high
 * contrast of conductivities, a solve always ends on aggregates.
 */
#include "engine/cpu_sum.h"
#include "poisson/convergence.h"
#include "poisson/multigrid/cycles.h"
#include "poisson/multigrid/multigrid_steps.h"

#define DEFAULT_MAX_ITERATIONS 2000

/* Lattices may finish a solve within the first two ratios, and begin one within the third. */
#define TRUSTED_CONTRAST 100
#define TRUSTED_ANISOTROPY 300
#define LATTICE_RATIO 1e8

/* Lattices get half as long to prove themselves where aggregates must be built anyway. */
#define TRIAL_ITERATIONS 4

MULTIGRID_PASSES(DEFINE_CPU_PASS)

typedef struct Solver {
    const Problem *problem;
    Convergence convergence;
    ConjugateGradients cg;
    BatchStatus status;
    Levels *levels; /* at most one of these two is in use */
    Aggregates *aggregates;
    uint64_t iterations;
    uint64_t aggregated_iterations;
} Solver;

/* Computes the correction from the residual, and the dot products that choose the step. */
static bool precondition(Solver *solver)
{
    ConjugateGradients *cg = &solver->cg;
    Workspace *device = solver->problem->device;
    Sums sums = solver->problem->sums;
    if (solver->levels)
        return levels_cycle(solver->levels, cg->residual, cg->correction) &&
               RUN_PASS(device, float_products, cg, sums);
    return aggregates_cycle(solver->aggregates, cg->residual, cg->correction) &&
           RUN_PASS(device, double_products, cg, sums);
}

static bool iterate(Solver *solver)
{
    const Problem *problem = solver->problem;
    Workspace *device = problem->device;
    ConjugateGradients *cg = &solver->cg;
    solver->iterations++;
    solver->aggregated_iterations += solver->aggregates != NULL;
    cg->iteration++;
    return precondition(solver) && RUN_PASS(device, choose_step, cg, problem->stencil.grids) &&
           (solver->levels ? RUN_PASS(device, take_float_step, cg, problem->sums)
                           : RUN_PASS(device, take_double_step, cg, problem->sums)) &&
           RUN_PASS(device, note_change, cg, problem->stencil.grids) &&
           convergence_measure(problem, &solver->convergence, TEST_CONVERGENCE, &solver->status);
}

static bool lattices_are_slow(const Solver *solver)
{
    return solver->levels && solver->status.slow_grid != 0;
}

/*
 * Iterates until every grid is solved, or the lattices prove slow. It releases its vectors, to
 * leave room for building the aggregates.
 */
static bool run_cg(Solver *solver)
{
    const Problem *problem = solver->problem;
    Workspace *device = problem->device;
    ConjugateGradients *cg = &solver->cg;
    size_t bytes =
        stencil_cells(&problem->stencil) * (solver->levels ? sizeof(float) : sizeof(double));
    cg->iteration = 0;
    cg->correction = workspace_allocate(device, bytes);
    cg->direction = ALLOCATE_ZEROED(device, char, bytes);
    if (!cg->correction || !cg->direction)
        return false;
    while (solver->status.unsolved_grid && !lattices_are_slow(solver))
        if (!convergence_may_continue(problem, &solver->status, solver->iterations,
                                      DEFAULT_MAX_ITERATIONS) ||
            !iterate(solver))
            return false;
    RELEASE(device, cg->correction, cg->direction);
    return true;
}

static bool solve_on_lattices(Solver *solver)
{
    if (!(solver->levels = levels_open(solver->problem)) || !run_cg(solver))
        return false;
    levels_close(solver->levels);
    solver->levels = NULL;
    return true;
}

static bool solve_on_aggregates(Solver *solver)
{
    if (!(solver->aggregates = aggregates_open(solver->problem)) || !run_cg(solver))
        return false;
    aggregates_close(solver->aggregates);
    return true;
}

/* Withdraws the verdict of a method that is not trusted to have the last word. */
static bool reopen(Solver *solver)
{
    const Problem *problem = solver->problem;
    return RUN_PASS(problem->device, reopen_grid, &solver->convergence, problem->stencil.grids) &&
           convergence_measure(problem, &solver->convergence, TEST_CONVERGENCE, &solver->status);
}

static bool solve(Solver *solver)
{
    const Problem *problem = solver->problem;
    const Convergence *convergence = &solver->convergence;
    solver->cg =
        (ConjugateGradients){.stencil = problem->stencil,
                             .value = problem->value,
                             .residual = convergence->residual,
                             .steps = ALLOCATE(problem->device, GridStep, problem->stencil.grids),
                             .convergence = convergence->grids,
                             .totals = problem->sums.totals,
                             .status = convergence->status};
    bool tries_lattices = problem->contrast * problem->anisotropy <= LATTICE_RATIO;
    bool trusts_lattices = !problem->has_walls && problem->contrast <= TRUSTED_CONTRAST &&
                           problem->anisotropy <= TRUSTED_ANISOTROPY;
    solver->cg.window = trusts_lattices ? TRIAL_ITERATIONS : TRIAL_ITERATIONS / 2;
    if (!solver->cg.steps || (tries_lattices && !solve_on_lattices(solver)))
        return false;
    if ((!trusts_lattices || solver->status.unsolved_grid) &&
        !(reopen(solver) && solve_on_aggregates(solver)))
        return false;
    RELEASE(problem->device, solver->cg.steps);
    return true;
}

bool solve_by_multigrid(const Problem *problem, Outcome *outcome)
{
    Solver solver = {.problem = problem};
    if (!convergence_open(problem, &solver.convergence) ||
        !convergence_begin(problem, &solver.convergence, &solver.status) || !solve(&solver))
        return false;
    outcome_raise(outcome, &solver.status, solver.iterations);
    outcome->aggregated_iterations =
        GREATER(outcome->aggregated_iterations, solver.aggregated_iterations);
    convergence_close(problem, &solver.convergence);
    return true;
}

bool finish_by_multigrid(const Problem *problem, const Convergence *convergence,
                         BatchStatus *status, Outcome *outcome)
{
    Problem finishing = *problem;
    finishing.options = &(SolverOptions){.tolerance = problem->options->tolerance};
    Solver solver = {&finishing, .convergence = *convergence};
    solver.convergence.is_strict = true;
    if (!reopen(&solver) || !solve(&solver))
        return false;
    *status = solver.status;
    outcome->finishing_iterations = GREATER(outcome->finishing_iterations, solver.iterations);
    return true;
}
