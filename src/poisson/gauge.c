#include "poisson/gauge.h"

#include <inttypes.h>

#include "engine/cpu_sum.h"

GAUGE_PASSES(DEFINE_CPU_PASS)

bool gauge_open(const Problem *problem, Gauge *gauge)
{
    Workspace *device = problem->device;
    *gauge = (Gauge){.stencil = problem->stencil,
                     .value = problem->value,
                     .residual = ALLOCATE(device, float, stencil_cells(&problem->stencil)),
                     .grids = ALLOCATE(device, GridGauge, problem->stencil.grids),
                     .totals = problem->sums.totals,
                     .verdict = ALLOCATE_ZEROED(device, Verdict, 1),
                     .tolerance = problem->options->tolerance,
                     .initial = problem->options->initial};
    return gauge->residual && gauge->grids && gauge->verdict &&
           RUN_PASS(device, open_gauge, gauge, problem->stencil.grids);
}

void gauge_close(const Problem *problem, Gauge *gauge)
{
    RELEASE(problem->device, gauge->residual, gauge->grids, gauge->verdict);
}

static PlaceName name_first(const Problem *problem, uint64_t complement)
{
    return problem->grids->name_grid(problem->grids->context, (uint32_t)~complement);
}

bool gauge_measure(const Problem *problem, Gauge *gauge, Equation equation, GaugeStage stage,
                   Verdict *verdict)
{
    Workspace *device = problem->device;
    gauge->stage = stage;
    if (!(equation == BIHARMONIC ? RUN_PASS(device, biharmonic_residual, gauge, problem->sums)
                                 : RUN_PASS(device, harmonic_residual, gauge, problem->sums)) ||
        !RUN_PASS(device, judge_grid, gauge, problem->stencil.grids) ||
        !workspace_copy(device, verdict, gauge->verdict, sizeof *verdict) ||
        !workspace_zero(device, gauge->verdict, sizeof *verdict))
        return false;
    return !verdict->overflowed_grid ||
           monitor_refuse(workspace_monitor(device), SQLSTATE_OUT_OF_RANGE,
                          "Use a larger unit for the values and the source.",
                          "the solution of %s is out of range for type double precision",
                          name_first(problem, verdict->overflowed_grid).text);
}

bool gauge_begin(const Problem *problem, Gauge *gauge, Equation equation)
{
    Verdict verdict;
    return gauge_measure(problem, gauge, equation, FIND_UNIT, &verdict) &&
           gauge_measure(problem, gauge, equation, FIND_REFERENCE, &verdict) &&
           (gauge->initial == 0 || (RUN_PASS(problem->device, place_guess, gauge, problem->sums) &&
                                    gauge_measure(problem, gauge, equation, FIND_UNIT, &verdict)));
}

bool gauge_go_on(const Problem *problem, const Verdict *verdict, uint64_t iterations,
                 uint64_t usual_limit)
{
    const SolverOptions *options = problem->options;
    Monitor *monitor = workspace_monitor(problem->device);
    double residual = verdict->unsolved_residual.real;
    if (!problem->is_inner)
        monitor_advance(monitor, fmax(-log(residual), 0), -log(options->tolerance));
    if (iterations < (options->max_iterations ? options->max_iterations : usual_limit))
        return monitor_running(monitor);
    Error error = error_make(SQLSTATE_LIMIT_EXCEEDED, "%s did not converge in %" PRIu64 " %s",
                             name_first(problem, verdict->unsolved_grid).text, iterations,
                             iterations == 1 ? "iteration" : "iterations");
    error_detail(&error, "The residual is %.3g and the tolerance is %.3g%s.", residual,
                 options->tolerance,
                 residual > options->tolerance ? "" : ", but the values are still changing");
    error_hint(&error, "Raise option \"max_iterations\" or \"tolerance\"%s.",
               options->method == POISSON_MULTIGRID ? "" : ", or use method \"multigrid\"");
    return monitor_fail(monitor, &error);
}

void outcome_raise(Outcome *outcome, const Verdict *verdict, uint64_t iterations)
{
    outcome->iterations = GREATER(outcome->iterations, iterations);
    outcome->residual = GREATER(outcome->residual, verdict->residual.real);
}
