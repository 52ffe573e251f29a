/* Measures the residuals, and decides when to stop iterating. */
#pragma once

#include "poisson/convergence_steps.h"
#include "poisson/problem.h"

bool convergence_open(const Problem *problem, Convergence *convergence);
void convergence_close(const Problem *problem, Convergence *convergence);

/* Computes the residual of `convergence->value`. It fails the job if a number has overflowed. */
bool convergence_measure(const Problem *problem, Convergence *convergence, MeasureStage stage,
                         BatchStatus *status);

/*
 * Gives the free cells their initial value, and measures it. The reference is the right side's norm
 * under the strict rule, and otherwise the initial residual's.
 */
bool convergence_begin(const Problem *problem, Convergence *convergence, BatchStatus *status);

/* Reports progress, and fails the job if it has reached its limit of iterations. */
bool convergence_may_continue(const Problem *problem, const BatchStatus *status,
                              uint64_t iterations, uint64_t default_limit);

void outcome_raise(Outcome *outcome, const BatchStatus *status, uint64_t iterations);

/* Goes on from another method's values until the strict rule holds. */
bool finish_by_multigrid(const Problem *problem, const Convergence *convergence,
                         BatchStatus *status, Outcome *outcome);
