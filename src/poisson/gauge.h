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

/* Gives the free cells their initial value, once the reference is the right side's norm. */
bool gauge_place_guess(const Problem *problem, const Gauge *gauge);

/* Shows the progress, and fails the job if it has had all its iterations. */
bool gauge_go_on(const Problem *problem, const Verdict *verdict, uint64_t iterations,
                 uint64_t usual_limit);

void outcome_raise(Outcome *outcome, const Verdict *verdict, uint64_t iterations);
