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
 *
 * A biharmonic fill solves with the square of the operator, and applies the preconditioner twice.
 */
#include "engine/cpu_sum.h"
#include "poisson/convergence.h"
#include "poisson/multigrid/cycles.h"
#include "poisson/multigrid/multigrid_steps.h"

#define DEFAULT_MAX_ITERATIONS 2000

/*
 * A biharmonic fill converges unevenly, so it leaves the lattices after a fixed count instead of by
 * its rate.
 */
#define BIHARMONIC_LATTICE_ITERATIONS 1000
#define INNER_TOLERANCE 1e-4

/* Lattices may finish a solve up to the first contrast, and begin one up to the second. */
#define TRUSTED_CONTRAST 100
#define LATTICE_CONTRAST 1e8
#define LATTICE_ANISOTROPY 300

MULTIGRID_PASSES(DEFINE_CPU_PASS)

typedef struct Solver {
    const Problem *problem;
    Equation equation;
    Convergence convergence;
    ConjugateGradients cg;
    BatchStatus status;
    Levels *levels; /* at most one of these two is in use */
    Aggregates *aggregates;
    uint64_t iterations;
    uint64_t aggregated_iterations;
} Solver;

/* Computes the correction from the residual, and the dot products that choose the step. */
typedef bool (*Preconditioner)(Solver *solver);

static bool solver_open(Solver *solver)
{
    const Problem *problem = solver->problem;
    Convergence *convergence = &solver->convergence;
    if (!convergence_open(problem, convergence))
        return false;
    solver->cg =
        (ConjugateGradients){.stencil = problem->stencil,
                             .value = problem->value,
                             .residual = convergence->residual,
                             .steps = ALLOCATE(problem->device, GridStep, problem->stencil.grids),
                             .convergence = convergence->grids,
                             .totals = problem->sums.totals,
                             .status = convergence->status,
                             .is_biharmonic = solver->equation == BIHARMONIC};
    return solver->cg.steps && convergence_begin(problem, convergence, solver->equation);
}

static void solver_close(Solver *solver)
{
    convergence_close(solver->problem, &solver->convergence);
    RELEASE(solver->problem->device, solver->cg.steps);
}

static bool iterate(Solver *solver, Preconditioner precondition)
{
    const Problem *problem = solver->problem;
    Workspace *device = problem->device;
    ConjugateGradients *cg = &solver->cg;
    solver->iterations++;
    solver->aggregated_iterations += solver->aggregates != NULL;
    cg->iteration++;
    return precondition(solver) && RUN_PASS(device, choose_step, cg, problem->stencil.grids) &&
           RUN_PASS(device, take_step, cg, problem->sums) &&
           RUN_PASS(device, note_change, cg, problem->stencil.grids) &&
           convergence_measure(problem, &solver->convergence, solver->equation, TEST_CONVERGENCE,
                               &solver->status);
}

static bool lattices_are_slow(const Solver *solver)
{
    return solver->levels &&
           (solver->equation == HARMONIC ? solver->status.slow_grid != 0
                                         : solver->iterations == BIHARMONIC_LATTICE_ITERATIONS);
}

/*
 * Iterates until every grid is solved, or the lattices prove slow. It releases its vectors, to
 * leave room for building the aggregates.
 */
static bool run_cg(Solver *solver, Preconditioner precondition)
{
    const Problem *problem = solver->problem;
    Workspace *device = problem->device;
    ConjugateGradients *cg = &solver->cg;
    size_t cells = stencil_cells(&problem->stencil);
    cg->iteration = 0;
    cg->correction = ALLOCATE(device, double, cells);
    cg->direction = ALLOCATE_ZEROED(device, double, cells);
    if (!cg->correction || !cg->direction ||
        !RUN_PASS(device, reopen_grid, cg, problem->stencil.grids) ||
        !convergence_measure(problem, &solver->convergence, solver->equation, TEST_CONVERGENCE,
                             &solver->status))
        return false;
    while (solver->status.unsolved_grid && !lattices_are_slow(solver))
        if (!convergence_may_continue(problem, &solver->status, solver->iterations,
                                      DEFAULT_MAX_ITERATIONS) ||
            !iterate(solver, precondition))
            return false;
    RELEASE(device, cg->correction, cg->direction);
    return true;
}

static bool by_one_cycle(Solver *solver)
{
    ConjugateGradients *cg = &solver->cg;
    return (solver->levels ? levels_cycle(solver->levels, cg->residual, cg->correction)
                           : aggregates_cycle(solver->aggregates, cg->residual, cg->correction)) &&
           RUN_PASS(solver->problem->device, harmonic_products, cg, solver->problem->sums);
}

/* The biharmonic operator is nearly the square of the harmonic one. */
static bool by_two_cycles(Solver *solver)
{
    const Problem *problem = solver->problem;
    ConjugateGradients *cg = &solver->cg;
    return levels_cycle(solver->levels, cg->residual, cg->correction) &&
           RUN_PASS(problem->device, narrow_correction, cg, stencil_cells(&problem->stencil)) &&
           levels_cycle(solver->levels, cg->narrowed, cg->correction) &&
           RUN_PASS(problem->device, biharmonic_products, cg, problem->sums);
}

static bool solve_inner(const Solver *outer, const double *source, double *solution)
{
    static const SolverOptions options = {.tolerance = INNER_TOLERANCE};
    Problem problem = *outer->problem;
    problem.options = &options;
    problem.stencil.source = source;
    problem.value = solution;
    problem.is_inner = true;
    Solver solver = {.problem = &problem, .equation = HARMONIC, .aggregates = outer->aggregates};
    if (!workspace_zero(problem.device, solution,
                        stencil_cells(&problem.stencil) * sizeof(double)) ||
        !solver_open(&solver) || !run_cg(&solver, by_one_cycle))
        return false;
    solver_close(&solver);
    return true;
}

/*
 * A cycle over aggregates leaves jumps between them, which the square of the operator would
 * magnify. So each factor is solved by an inner iteration.
 */
static bool by_two_solves(Solver *solver)
{
    const Problem *problem = solver->problem;
    ConjugateGradients *cg = &solver->cg;
    size_t cells = stencil_cells(&problem->stencil);
    double *halfway = cg->halfway = ALLOCATE(problem->device, double, cells);
    bool done =
        halfway && RUN_PASS(problem->device, widen_residual, cg, cells) &&
        solve_inner(solver, cg->correction, halfway) &&
        (!problem->grids->row_widths || RUN_PASS(problem->device, weigh_by_area, cg, cells)) &&
        solve_inner(solver, halfway, cg->correction) &&
        RUN_PASS(problem->device, biharmonic_products, cg, problem->sums);
    RELEASE(problem->device, halfway);
    return done;
}

static bool solve_on_lattices(Solver *solver)
{
    const Problem *problem = solver->problem;
    ConjugateGradients *cg = &solver->cg;
    bool is_harmonic = solver->equation == HARMONIC;
    if (!is_harmonic &&
        !(cg->narrowed = ALLOCATE(problem->device, float, stencil_cells(&problem->stencil))))
        return false;
    if (!(solver->levels = levels_open(problem)) ||
        !run_cg(solver, is_harmonic ? by_one_cycle : by_two_cycles))
        return false;
    RELEASE(problem->device, cg->narrowed);
    levels_close(solver->levels);
    solver->levels = NULL;
    return true;
}

static bool solve_on_aggregates(Solver *solver)
{
    if (!(solver->aggregates = aggregates_open(solver->problem)) ||
        !run_cg(solver, solver->equation == HARMONIC ? by_one_cycle : by_two_solves))
        return false;
    aggregates_close(solver->aggregates);
    return true;
}

bool solve_by_multigrid(const Problem *problem, Outcome *outcome)
{
    Solver solver = {.problem = problem,
                     .equation = problem->options->biharmonic ? BIHARMONIC : HARMONIC};
    bool tries_lattices =
        problem->contrast <= LATTICE_CONTRAST && problem->anisotropy <= LATTICE_ANISOTROPY;
    bool trusts_lattices =
        tries_lattices && !problem->has_walls && problem->contrast <= TRUSTED_CONTRAST;
    if (!solver_open(&solver) || (tries_lattices && !solve_on_lattices(&solver)) ||
        ((!trusts_lattices || solver.status.unsolved_grid) && !solve_on_aggregates(&solver)))
        return false;
    outcome_raise(outcome, &solver.status, solver.iterations);
    outcome->aggregated_iterations =
        GREATER(outcome->aggregated_iterations, solver.aggregated_iterations);
    solver_close(&solver);
    return true;
}
