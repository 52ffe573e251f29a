/* Finds the heights at which a plate has the least energy. */
#pragma once

#include "poisson/plate/cycle.h"
#include "poisson/plate/factor.h"
#include "poisson/plate/solver_steps.h"
#include "poisson/problem.h"

typedef struct PlateSolver {
    const Problem *problem; /* for its workspaces, options, sums and names */
    PlateCycle cycle;
    PlateFactor factor; /* it takes the cycle's place, once it has rows */
    PlateIteration cg;
    uint64_t iterations;
    uint64_t factors_at; /* the iteration at which the plate is factored, once that is planned */
    double done;         /* the share of all its runs that has been reported */
} PlateSolver;

/* `heights` has the fixed cells' heights, which are at most about 1, and a guess at the others. */
bool plate_solver_open(PlateSolver *solver, const Problem *problem, const Plate *plate, int skew,
                       double *heights);
void plate_solver_close(PlateSolver *solver);

/*
 * It may be called again after the plate's load has changed, and goes on from the last heights.
 * After this run, the share `done` of the work is over.
 */
bool plate_solver_run(PlateSolver *solver, double done, Outcome *outcome);
