/* Measures the residuals, and decides when to stop iterating. */
#pragma once

#include "poisson/convergence_steps.h"
#include "poisson/problem.h"

typedef enum Equation { HARMONIC, BIHARMONIC } Equation;

bool convergence_open(const Problem *problem, Convergence *convergence);
void convergence_close(const Problem *problem, Convergence *convergence);

/* Computes the residual of `convergence->value`. It fails the job if a number has overflowed. */
bool convergence_measure(const Problem *problem, Convergence *convergence, Equation equation,
                         MeasureStage stage, BatchStatus *status);

/* Makes the right side's norm the reference, and gives the free cells their initial value. */
bool convergence_begin(const Problem *problem, Convergence *convergence, Equation equation);

/* Reports progress, and fails the job if it has reached its limit of iterations. */
bool convergence_may_continue(const Problem *problem, const BatchStatus *status,
                              uint64_t iterations, uint64_t default_limit);

void outcome_raise(Outcome *outcome, const BatchStatus *status, uint64_t iterations);
