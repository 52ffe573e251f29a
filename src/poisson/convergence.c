/*
 * The stopping rule of all the solvers. Each grid of a batch is tested by itself, on its true
 * residual, which is computed afresh from the values in doubles. A grid has converged when
 *
 * - the residual's 2-norm is at most the tolerance times a reference norm, or is no greater than
 *   rounding the exact solution to doubles would leave;
 * - the last step changed no value by much, since a small residual can hide a large error in a poor
 *   conductor; and
 * - the residual's 1-norm is small beside all that flows in and out. The error in the flows is what
 *   the residual would drive as a source, so that norm bounds the error of the flow through any
 *   line. Behind a tight barrier, the flows can be far smaller than the reference.
 *
 * The Jacobi methods have only the first rule, as in their paper.
 *
 * Values may be as large as 1e300 or far below 1, so their squares could overflow or vanish. Each
 * residual is therefore scaled by the reciprocal of the greatest entry of the one before. That also
 * lets it be stored as floats, for the preconditioner.
 *
 * The test runs on the device, and only one BatchStatus comes back to the host, however many grids
 * there are.
 */
#include "poisson/convergence.h"

#include <inttypes.h>

#include "engine/cpu_sum.h"

CONVERGENCE_PASSES(DEFINE_CPU_PASS)

bool convergence_open(const Problem *problem, Convergence *convergence)
{
    Workspace *device = problem->device;
    *convergence =
        (Convergence){.stencil = problem->stencil,
                      .value = problem->value,
                      .residual = ALLOCATE(device, float, stencil_cells(&problem->stencil)),
                      .grids = ALLOCATE(device, GridConvergence, problem->stencil.grids),
                      .totals = problem->sums.totals,
                      .status = ALLOCATE_ZEROED(device, BatchStatus, 1),
                      .tolerance = problem->options->tolerance,
                      .initial = problem->options->initial,
                      .datums = problem->datums,
                      .is_strict = problem->options->method == POISSON_MULTIGRID};
    return convergence->residual && convergence->grids && convergence->status &&
           RUN_PASS(device, reset_convergence, convergence, problem->stencil.grids);
}

void convergence_close(const Problem *problem, Convergence *convergence)
{
    RELEASE(problem->device, convergence->residual, convergence->grids, convergence->status);
}

static PlaceName name_first(const Problem *problem, uint64_t complement)
{
    return problem->grids->name_grid(problem->grids->context, (uint32_t)~complement);
}

bool convergence_measure(const Problem *problem, Convergence *convergence, MeasureStage stage,
                         BatchStatus *status)
{
    Workspace *device = problem->device;
    convergence->stage = stage;
    if (!RUN_PASS(device, find_residual, convergence, problem->sums) ||
        !RUN_PASS(device, test_convergence, convergence, problem->stencil.grids) ||
        !workspace_copy(device, status, convergence->status, sizeof *status) ||
        !workspace_zero(device, convergence->status, sizeof *status))
        return false;
    return !status->overflowed_grid ||
           monitor_refuse(workspace_monitor(device), SQLSTATE_OUT_OF_RANGE,
                          "Use a larger unit for the values and the source.",
                          "the solution of %s is out of range for type double precision",
                          name_first(problem, status->overflowed_grid).text);
}

static bool measure_first(const Problem *problem, Convergence *convergence, MeasureStage stage,
                          BatchStatus *status)
{
    Convergence guessing = *convergence;
    guessing.guesses_scale = true;
    return convergence_measure(problem, &guessing, stage, status) &&
           (!status->rescaled_grid || convergence_measure(problem, convergence, stage, status));
}

bool convergence_begin(const Problem *problem, Convergence *convergence, BatchStatus *status)
{
    return measure_first(problem, convergence, FIND_REFERENCE, status) &&
           (convergence->initial == 0 ||
            (RUN_PASS(problem->device, set_initial_guess, convergence, problem->sums) &&
             measure_first(problem, convergence,
                           convergence->is_strict ? TEST_CONVERGENCE : FIND_REFERENCE, status)));
}

bool convergence_may_continue(const Problem *problem, const BatchStatus *status,
                              uint64_t iterations, uint64_t default_limit)
{
    const SolverOptions *options = problem->options;
    Monitor *monitor = workspace_monitor(problem->device);
    double residual = status->unsolved_residual.real;
    monitor_advance(monitor, fmax(-log(residual), 0), -log(options->tolerance));
    if (iterations < (options->max_iterations ? options->max_iterations : default_limit))
        return monitor_running(monitor);
    Error error = error_make(SQLSTATE_LIMIT_EXCEEDED, "%s did not converge in %" PRIu64 " %s",
                             name_first(problem, status->unsolved_grid).text, iterations,
                             iterations == 1 ? "iteration" : "iterations");
    error_detail(
        &error, "The residual is %.3g and the tolerance is %.3g%s.", residual, options->tolerance,
        residual > options->tolerance ? "" : ", but the values or their flows are still changing");
    error_hint(&error, "Raise option \"max_iterations\" or \"tolerance\"%s.",
               options->method == POISSON_MULTIGRID ? "" : ", or use method \"multigrid\"");
    return monitor_fail(monitor, &error);
}

void outcome_raise(Outcome *outcome, const BatchStatus *status, uint64_t iterations)
{
    outcome->iterations = GREATER(outcome->iterations, iterations);
    outcome->residual = GREATER(outcome->residual, status->residual.real);
}
