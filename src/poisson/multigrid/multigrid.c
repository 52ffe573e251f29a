/*
 * Conjugate gradients, preconditioned by a multigrid cycle. The residual is computed afresh from
 * the values in each iteration, so the cycle may work in floats without limiting the accuracy.
 *
 * There are two hierarchies. Coarse lattices are several times quicker, but cannot follow a narrow
 * passage or a small island of a good conductor. Aggregates can, and take over if progress is slow.
 * What the lattices miss may also leave too small a residual to notice, so where there may be such
 * things the aggregates always have the last word.
 */
#include "engine/cpu_sum.h"
#include "poisson/gauge.h"
#include "poisson/multigrid/aggregates.h"
#include "poisson/multigrid/levels.h"
#include "poisson/multigrid/multigrid_steps.h"

#define USUAL_ITERATIONS 2000

/* A biharmonic fill is uneven in its progress, so lattices are judged by the count alone. */
#define BIHARMONIC_LATTICE_ITERATIONS 1000
#define INNER_TOLERANCE 1e-4

/* Lattices are trusted up to the first contrast, and tried up to the second. */
#define TRUSTED_CONTRAST 100
#define LATTICE_CONTRAST 1e8
#define LATTICE_ANISOTROPY 300

MULTIGRID_PASSES(DEFINE_CPU_PASS)

typedef struct Solver {
    const Problem *problem;
    Equation equation;
    Gauge gauge;
    Descent descent;
    Verdict verdict;
    Levels *levels; /* one of these two */
    Aggregates *aggregates;
    uint64_t iterations;
    uint64_t aggregated_iterations;
} Solver;

/* Sets the estimate, and the products that choose the step. */
typedef bool (*Preconditioner)(Solver *solver);

static bool solver_open(Solver *solver)
{
    const Problem *problem = solver->problem;
    Gauge *gauge = &solver->gauge;
    if (!gauge_open(problem, gauge))
        return false;
    solver->descent =
        (Descent){.stencil = problem->stencil,
                  .value = problem->value,
                  .residual = gauge->residual,
                  .steps = ALLOCATE(problem->device, GridStep, problem->stencil.grids),
                  .gauges = gauge->grids,
                  .totals = problem->sums.totals,
                  .verdict = gauge->verdict,
                  .is_biharmonic = solver->equation == BIHARMONIC};
    return solver->descent.steps && gauge_begin(problem, gauge, solver->equation);
}

static void solver_close(Solver *solver)
{
    gauge_close(solver->problem, &solver->gauge);
    RELEASE(solver->problem->device, solver->descent.steps);
}

static bool iterate(Solver *solver, Preconditioner precondition)
{
    const Problem *problem = solver->problem;
    Workspace *device = problem->device;
    Descent *descent = &solver->descent;
    solver->iterations++;
    solver->aggregated_iterations += solver->aggregates != NULL;
    descent->iteration++;
    return precondition(solver) && RUN_PASS(device, choose_step, descent, problem->stencil.grids) &&
           RUN_PASS(device, take_step, descent, problem->sums) &&
           RUN_PASS(device, note_change, descent, problem->stencil.grids) &&
           gauge_measure(problem, &solver->gauge, solver->equation, JUDGE, &solver->verdict);
}

static bool lattices_are_slow(const Solver *solver)
{
    return solver->levels &&
           (solver->equation == HARMONIC ? solver->verdict.slow_grid != 0
                                         : solver->iterations == BIHARMONIC_LATTICE_ITERATIONS);
}

/* Until every grid is solved, or lattices prove slow. The vectors make room for a set-up after. */
static bool descend(Solver *solver, Preconditioner precondition)
{
    const Problem *problem = solver->problem;
    Workspace *device = problem->device;
    Descent *descent = &solver->descent;
    size_t cells = stencil_cells(&problem->stencil);
    descent->iteration = 0;
    descent->estimate = ALLOCATE(device, double, cells);
    descent->direction = ALLOCATE_ZEROED(device, double, cells);
    if (!descent->estimate || !descent->direction ||
        !RUN_PASS(device, reopen_grid, descent, problem->stencil.grids) ||
        !gauge_measure(problem, &solver->gauge, solver->equation, JUDGE, &solver->verdict))
        return false;
    while (solver->verdict.unsolved_grid && !lattices_are_slow(solver))
        if (!gauge_go_on(problem, &solver->verdict, solver->iterations, USUAL_ITERATIONS) ||
            !iterate(solver, precondition))
            return false;
    RELEASE(device, descent->estimate, descent->direction);
    return true;
}

static bool by_one_cycle(Solver *solver)
{
    Descent *descent = &solver->descent;
    return (solver->levels
                ? levels_cycle(solver->levels, descent->residual, descent->estimate)
                : aggregates_cycle(solver->aggregates, descent->residual, descent->estimate)) &&
           RUN_PASS(solver->problem->device, harmonic_products, descent, solver->problem->sums);
}

/* The biharmonic operator is nearly the square of the harmonic one. */
static bool by_two_cycles(Solver *solver)
{
    const Problem *problem = solver->problem;
    Descent *descent = &solver->descent;
    return levels_cycle(solver->levels, descent->residual, descent->estimate) &&
           RUN_PASS(problem->device, narrow_estimate, descent, stencil_cells(&problem->stencil)) &&
           levels_cycle(solver->levels, descent->narrowed, descent->estimate) &&
           RUN_PASS(problem->device, biharmonic_products, descent, problem->sums);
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
        !solver_open(&solver) || !descend(&solver, by_one_cycle))
        return false;
    solver_close(&solver);
    return true;
}

/* One cycle over aggregates leaves creases, which the square of the operator would magnify. */
static bool by_two_solves(Solver *solver)
{
    const Problem *problem = solver->problem;
    Descent *descent = &solver->descent;
    size_t cells = stencil_cells(&problem->stencil);
    double *halfway = descent->halfway = ALLOCATE(problem->device, double, cells);
    bool done =
        halfway && RUN_PASS(problem->device, widen_residual, descent, cells) &&
        solve_inner(solver, descent->estimate, halfway) &&
        (!problem->grids->row_widths || RUN_PASS(problem->device, weigh_by_area, descent, cells)) &&
        solve_inner(solver, halfway, descent->estimate) &&
        RUN_PASS(problem->device, biharmonic_products, descent, problem->sums);
    RELEASE(problem->device, halfway);
    return done;
}

static bool descend_on_lattices(Solver *solver)
{
    const Problem *problem = solver->problem;
    Descent *descent = &solver->descent;
    bool is_harmonic = solver->equation == HARMONIC;
    if (!is_harmonic &&
        !(descent->narrowed = ALLOCATE(problem->device, float, stencil_cells(&problem->stencil))))
        return false;
    if (!(solver->levels = levels_open(problem)) ||
        !descend(solver, is_harmonic ? by_one_cycle : by_two_cycles))
        return false;
    RELEASE(problem->device, descent->narrowed);
    levels_close(solver->levels);
    solver->levels = NULL;
    return true;
}

static bool descend_on_aggregates(Solver *solver)
{
    if (!(solver->aggregates = aggregates_open(solver->problem)) ||
        !descend(solver, solver->equation == HARMONIC ? by_one_cycle : by_two_solves))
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
    if (!solver_open(&solver) || (tries_lattices && !descend_on_lattices(&solver)) ||
        ((!trusts_lattices || solver.verdict.unsolved_grid) && !descend_on_aggregates(&solver)))
        return false;
    outcome_raise(outcome, &solver.verdict, solver.iterations);
    outcome->aggregated_iterations =
        GREATER(outcome->aggregated_iterations, solver.aggregated_iterations);
    solver_close(&solver);
    return true;
}
