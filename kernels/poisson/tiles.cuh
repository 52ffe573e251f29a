/* One cycle of hierarchical Jacobi, by whichever of three kernels suits each tile. */
#pragma once

#include "common/launch.cuh"
#include "poisson/jacobi.h"

/*
 * Only this many updates of a cell, about 20 ms of work, are queued at a time, so that a cancel is
 * seen.
 */
constexpr double QUEUED_UPDATES = 4e9;

/*
 * In updates of a plain sweep. One within a tile costs at most half as much, but a tile occupies at
 * least a warp.
 */
inline double tile_cost(const Relaxation &pass)
{
    int cells = pass.across.size * LESSER(pass.down.size, pass.down.extent);
    return GREATER(cells, int{WARP}) * (pass.sub_iterations / 2.0);
}

/* What the kernels that keep a tile in registers prepare once. */
struct TilePlan {
    double *coefficients; /* in the order that lanes load them; NULL if no tile suits them */
    uint32_t *free_cells; /* in 2-D, a bit for each cell of each lane */
    uint8_t *is_uniform;  /* in 2-D, for each tile */
    bool has_others;
};

/* With much overlap or tiny grids, a copy in the tiles' order would be several times too large. */
inline bool fits_in_plan(const Relaxation &pass, size_t slots)
{
    return slots <= 6 * stencil_cells(&pass.stencil);
}

/* Each leaves the plan as it is if it can take no tile. */
bool plan_lines(Workspace *device, const Relaxation &pass, TilePlan *plan);
bool plan_uniform_tiles(Workspace *device, const Relaxation &pass, TilePlan *plan);

bool launch_lines(Workspace *device, const Relaxation &pass, const TilePlan &plan);
bool launch_uniform_tiles(const Problem *problem, const Relaxation &pass, const TilePlan &plan);
bool launch_blocks(Workspace *device, const Relaxation &pass, const uint8_t *skipped);
