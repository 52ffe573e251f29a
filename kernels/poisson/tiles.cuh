/* One cycle of hierarchical Jacobi. */
#pragma once

#include "poisson/jacobi.h"

/* Which tiles of a 2-D grid a single warp can take. */
struct TilePlan {
    uint32_t *free_cells; /* a bit for each cell of each lane; NULL if there are no such tiles */
    uint8_t *is_even;
    bool has_others;
};

bool plan_tiles(const Problem *problem, const Relaxation &pass, TilePlan *plan);
bool launch_cycle(const Problem *problem, const Relaxation &pass, const TilePlan &plan);

bool launch_even_tiles(const Problem *problem, const Relaxation &pass, const TilePlan &plan);
