/* Measures how far an iteration has come. */
#pragma once

#include "poisson/gauge_steps.h"
#include "poisson/problem.h"

typedef enum Equation { HARMONIC, BIHARMONIC } Equation;

bool gauge_open(const Problem *problem, Gauge *gauge);
void gauge_close(const Problem *problem, Gauge *gauge);

/* Computes the residual of gauge->value. It fails the job if a number has overflowed. */
bool gauge_measure(const Problem *problem, Gauge *gauge, Equation equation, GaugeStage stage,
                   Verdict *verdict);

/* Makes the right side's norm the reference, and gives the free cells their initial value. */
bool gauge_begin(const Problem *problem, Gauge *gauge, Equation equation);

/* Shows the progress, and fails the job if it has had all its iterations. */
bool gauge_go_on(const Problem *problem, const Verdict *verdict, uint64_t iterations,
                 uint64_t usual_limit);

void outcome_raise(Outcome *outcome, const Verdict *verdict, uint64_t iterations);
