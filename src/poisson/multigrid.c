/*
 * Conjugate gradients, preconditioned by a multigrid cycle. The residual is computed afresh from
 * the values in each iteration, so the cycle may work in floats without limiting the accuracy.
 *
 * There are two hierarchies. Coarse lattices are several times quicker, but cannot follow a narrow
 * passage or a small island of a good conductor. Aggregates can, and take over if progress is slow.
 * What the lattices miss may also leave too small a residual to notice, so where there may be such
 * things the aggregates always have the last word.
 */
#include "poisson/aggregates.h"
#include "poisson/cpu_pass.h"
#include "poisson/gauge.h"
#include "poisson/levels.h"
#include "poisson/multigrid_steps.h"

#define HARMONIC_ITERATIONS 1000
#define BIHARMONIC_ITERATIONS 20000

/* Lattices are trusted up to the first contrast, and tried up to the second. */
#define TRUSTED_CONTRAST 100
#define LATTICE_CONTRAST 1e8
#define LATTICE_ANISOTROPY 50

DEFINE_CPU_PIECE_PASS(harmonic_products, Descent)
DEFINE_CPU_PIECE_PASS(biharmonic_products, Descent)
DEFINE_CPU_INDEX_PASS(narrow_estimate, Descent)
DEFINE_CPU_INDEX_PASS(choose_step, Descent)
DEFINE_CPU_PIECE_PASS(take_step, Descent)
DEFINE_CPU_INDEX_PASS(note_change, Descent)
DEFINE_CPU_INDEX_PASS(reopen_grid, Descent)

typedef struct Solver {
    const Problem *problem;
    Gauge gauge;
    Descent descent;
    Verdict verdict;
    Levels *levels; /* one of these two */
    Aggregates *aggregates;
    uint64_t iterations;
    uint64_t aggregated_iterations;
} Solver;

static bool cycle(Solver *solver, const float *right_side)
{
    double *estimate = solver->descent.estimate;
    return solver->levels ? levels_cycle(solver->levels, right_side, estimate)
                          : aggregates_cycle(solver->aggregates, right_side, estimate);
}

/* The biharmonic operator is nearly the square of the harmonic one. */
static bool precondition(Solver *solver, Equation equation)
{
    const Problem *problem = solver->problem;
    Descent *descent = &solver->descent;
    if (!cycle(solver, descent->residual))
        return false;
    if (equation == HARMONIC)
        return RUN_PASS(problem->device, harmonic_products, descent, problem->pieces);
    return RUN_PASS(problem->device, narrow_estimate, descent, stencil_cells(&problem->stencil)) &&
           cycle(solver, descent->narrowed) &&
           RUN_PASS(problem->device, biharmonic_products, descent, problem->pieces);
}

static bool iterate(Solver *solver, Equation equation)
{
    const Problem *problem = solver->problem;
    Workspace *device = problem->device;
    Descent *descent = &solver->descent;
    solver->iterations++;
    solver->aggregated_iterations += solver->aggregates != NULL;
    descent->iteration++;
    return precondition(solver, equation) &&
           RUN_PASS(device, choose_step, descent, problem->stencil.grids) &&
           RUN_PASS(device, take_step, descent, problem->pieces) &&
           RUN_PASS(device, note_change, descent, problem->stencil.grids) &&
           gauge_measure(problem, &solver->gauge, equation, JUDGE, &solver->verdict);
}

/* Until every grid is solved, or lattices prove slow. The vectors make room for a set-up after. */
static bool descend(Solver *solver, Equation equation)
{
    const Problem *problem = solver->problem;
    Workspace *device = problem->device;
    Descent *descent = &solver->descent;
    size_t cells = stencil_cells(&problem->stencil);
    descent->iteration = 0;
    descent->estimate = ALLOCATE(device, double, cells);
    descent->direction = ALLOCATE_ZEROED(device, double, cells);
    descent->narrowed = equation == BIHARMONIC ? ALLOCATE(device, float, cells) : NULL;
    if (!descent->estimate || !descent->direction ||
        (equation == BIHARMONIC && !descent->narrowed) ||
        !RUN_PASS(device, reopen_grid, descent, problem->stencil.grids) ||
        !gauge_measure(problem, &solver->gauge, equation, JUDGE, &solver->verdict))
        return false;
    uint64_t limit = problem->options->biharmonic ? BIHARMONIC_ITERATIONS : HARMONIC_ITERATIONS;
    bool gives_up_if_slow = solver->levels && equation == HARMONIC;
    while (solver->verdict.unsolved_grid && !(gives_up_if_slow && solver->verdict.slow_grid))
        if (!gauge_go_on(problem, &solver->verdict, solver->iterations, limit) ||
            !iterate(solver, equation))
            return false;
    RELEASE(device, descent->estimate, descent->direction, descent->narrowed);
    return true;
}

static bool solve_harmonic(Solver *solver)
{
    const Problem *problem = solver->problem;
    bool trusted = false;
    if (problem->contrast <= LATTICE_CONTRAST && problem->anisotropy <= LATTICE_ANISOTROPY) {
        if (!(solver->levels = levels_open(problem)) || !descend(solver, HARMONIC))
            return false;
        trusted = problem->options->biharmonic ||
                  (!problem->has_walls && problem->contrast <= TRUSTED_CONTRAST);
    }
    if (trusted && !solver->verdict.unsolved_grid)
        return true;
    levels_close(solver->levels);
    solver->levels = NULL;
    return (solver->aggregates = aggregates_open(problem)) && descend(solver, HARMONIC);
}

static bool begin(Solver *solver)
{
    const Problem *problem = solver->problem;
    Gauge *gauge = &solver->gauge;
    if (!gauge_measure(problem, gauge, HARMONIC, FIND_REFERENCE, &solver->verdict))
        return false;
    return gauge->initial == 0 ||
           (gauge_place_guess(problem, gauge) &&
            gauge_measure(problem, gauge, HARMONIC, FIND_UNIT, &solver->verdict));
}

/* The harmonic fill is the first guess, and has shown which hierarchy suits the grids. */
static bool solve_both(Solver *solver)
{
    const Problem *problem = solver->problem;
    Gauge harmonic = solver->gauge;
    Gauge biharmonic;
    if (!gauge_open(problem, harmonic.residual, &biharmonic) ||
        !gauge_measure(problem, &biharmonic, BIHARMONIC, FIND_REFERENCE, &solver->verdict) ||
        !begin(solver) || !solve_harmonic(solver))
        return false;
    gauge_close(problem, &harmonic);
    solver->gauge = biharmonic;
    solver->descent.gauges = biharmonic.grids;
    solver->descent.verdict = biharmonic.verdict;
    return gauge_measure(problem, &solver->gauge, BIHARMONIC, FIND_UNIT, &solver->verdict) &&
           descend(solver, BIHARMONIC);
}

bool solve_by_multigrid(const Problem *problem, Outcome *outcome)
{
    Workspace *device = problem->device;
    Solver solver = {.problem = problem};
    float *residual = ALLOCATE(device, float, stencil_cells(&problem->stencil));
    GridStep *steps = ALLOCATE(device, GridStep, problem->stencil.grids);
    if (!residual || !steps || !gauge_open(problem, residual, &solver.gauge))
        return false;
    solver.descent = (Descent){.stencil = problem->stencil,
                               .value = problem->value,
                               .residual = residual,
                               .steps = steps,
                               .gauges = solver.gauge.grids,
                               .totals = problem->pieces.totals,
                               .verdict = solver.gauge.verdict};
    if (!(problem->options->biharmonic ? solve_both(&solver)
                                       : begin(&solver) && solve_harmonic(&solver)))
        return false;
    outcome_raise(outcome, &solver.verdict, solver.iterations);
    outcome->aggregated_iterations =
        GREATER(outcome->aggregated_iterations, solver.aggregated_iterations);
    levels_close(solver.levels);
    aggregates_close(solver.aggregates);
    gauge_close(problem, &solver.gauge);
    RELEASE(device, residual, steps);
    return true;
}
