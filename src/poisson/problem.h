/* A batch of grids that has been checked and scaled, and the methods that solve it. */
#pragma once

#include "poisson/cell_pass.h"

typedef struct Problem {
    Workspace *device;
    Workspace *host;
    const Grids *grids;
    const SolverOptions *options;
    Stencil stencil;
    Sums sums;
    double *value;           /* 0 at the cells that are not fixed */
    double *own_resistivity; /* resistivity_down, if that was allocated here */
    const double *datums;    /* what each grid's values are measured from; NULL if all from 0 */
    uint8_t *kinds;          /* on the host: a GridKind for each grid */
    bool has_free_cells;
    bool has_walls;      /* beside a free cell */
    bool has_null_cells; /* walls anywhere */
    bool weights_agree;  /* all grids have `first_weights` */
    Weights first_weights;
    double greatest_value; /* in size, of any grid of voids */
    double contrast;       /* the greatest ratio of two conductivities in a grid */
    double anisotropy;     /* the greatest ratio of a grid's two weights */
    double stretch;        /* the weight across over the weight down, midway between the extremes */
} Problem;

bool subtract_datums(Problem *problem);
bool add_datums(const Problem *problem);

bool solve_by_jacobi(const Problem *problem, Outcome *outcome);
bool solve_by_multigrid(const Problem *problem, Outcome *outcome);
bool solve_by_plate(const Problem *problem, Outcome *outcome);
