/* What the jobs on tables and on arrays both report. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "poisson/parameters.h"
#include "poisson/solve.h"

/* Jacobi keeps a cell's role and two values. Multigrid adds its levels and its search directions.
 */
static inline uint32_t least_bytes_per_cell(const SolverOptions *options)
{
    return 1 + (options->method == POISSON_MULTIGRID ? 5 : 2) * sizeof(double);
}

#define NULL_CONDUCTIVITY_HINT "Give every cell a conductivity. With 0, nothing flows through it."

static inline void report_solve(Assignment *assignment, const SolverOptions *options,
                                const Outcome *outcome, uint64_t cells, uint64_t grids)
{
    static const char *const methods[POISSON_METHODS] = {POISSON_METHOD_NAMES};
    monitor_enter(workspace_monitor(assignment->host), PHASE_RETURN);
    assignment_set_method(assignment, methods[options->method % POISSON_METHODS]);
    assignment_set_detail(assignment, "iterations", outcome->iterations);
    assignment_set_detail(assignment, "aggregated_iterations", outcome->aggregated_iterations);
    assignment_set_detail(assignment, "finishing_iterations", outcome->finishing_iterations);
    assignment_set_real_detail(assignment, "residual", outcome->residual);
    assignment_set_detail(assignment, "cells", cells);
    assignment_set_detail(assignment, "grids", grids);
}
