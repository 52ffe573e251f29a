/* Solves -div(conductivity * grad u) = source on a batch of grids of one shape. */
#pragma once

#include "engine/workspace.h"
#include "poisson/parameters.h"

typedef enum CellRole { ROLE_WALL, ROLE_FIXED, ROLE_FREE } CellRole;

/* The solver uses the other bits of a role's byte for the cell's open faces. */
#define ROLE_BITS 3

/* Leaves room for the differences of values, and for their sums. */
#define MAX_MAGNITUDE 1e300

#define EARTH_RADIUS_METRES 6371008.8 /* the mean one */

/* Positive and finite. */
typedef struct Spacing {
    double dx;
    double dy;
} Spacing;

/* Words for a message, such as `cell (3, 4) of grid "a"`. */
typedef struct PlaceName {
    char text[160];
} PlaceName;

/*
 * Cell (x, y) of grid g has the index (g * height + y) * width + x. Walls pad a smaller grid. The
 * four arrays are on the device, and the solver checks their numbers.
 */
typedef struct Grids {
    uint32_t count;
    uint32_t width;
    uint32_t height;
    uint8_t *roles;
    double *value;        /* read at fixed cells, which never change, and written at the others */
    double *source;       /* NULL for 0; read at free cells; overwritten */
    double *conductivity; /* NULL for 1; not read at walls; overwritten */
    const Spacing *spacings; /* on the host, one for each grid */
    PlaceName (*name_cell)(const void *context, uint64_t index);
    PlaceName (*name_grid)(const void *context, uint32_t grid);
    const void *context;
    bool may_have_marks; /* whether to look for undeclared marks for missing data */
    bool has_declared_mark;
    bool walls_only_hide; /* they are cells whose values are not wanted, and no barriers */
    /*
     * NULL on a plane. Otherwise, for each row of each grid, its cells' width as a share of the
     * spacing `dx`. It is on the device, and needs a conductivity.
     */
    const double *row_widths;
    double narrowest_row;
} Grids;

/* Each is the greatest of any grid. A solve only raises them, so batches can share an Outcome. */
typedef struct Outcome {
    uint64_t iterations;
    uint64_t aggregated_iterations; /* those of them that multigrid ran on aggregates */
    uint64_t finishing_iterations;  /* of multigrid, after a Jacobi method */
    double residual;
} Outcome;

/* Only checks the numbers, as poisson_solve does first. It changes none. */
bool poisson_check(Workspace *device, Workspace *host, const Grids *grids);

/*
 * Enters PHASE_COMPUTE. On success it has released all that it allocated. A wall's value becomes
 * NaN. So does that of a free cell that does not conduct, or whose grid has nothing to go on.
 */
bool poisson_solve(Workspace *device, Workspace *host, const Grids *grids,
                   const SolverOptions *options, Outcome *outcome);
