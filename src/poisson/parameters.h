/* What a backend asks of the grid solvers. */
#pragma once

#include "common/portable.h"

#define MAX_GRID_CELLS ((uint64_t)1 << 30)
#define MAX_TILE_1D 1024
#define MAX_TILE_2D 64
#define MAX_SUB_ITERATIONS 1024
#define LEAST_TOLERANCE 1e-15

typedef enum PoissonMethod {
    POISSON_MULTIGRID,
    POISSON_HIERARCHICAL,
    POISSON_JACOBI,
    POISSON_METHODS
} PoissonMethod;

typedef struct SolverOptions {
    uint32_t method;
    bool biharmonic; /* only for multigrid, with neither source nor conductivity */
    double tolerance;
    double initial;
    uint64_t max_iterations; /* 0 leaves it to the method */
    uint32_t tile;           /* at least 2 */
    uint32_t overlap;        /* even, and less than the tile */
    uint32_t sub_iterations; /* 0 leaves it to the number of dimensions */
} SolverOptions;
