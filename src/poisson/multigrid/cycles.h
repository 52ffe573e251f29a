/* The two hierarchies that multigrid cycles over. */
#pragma once

#include "poisson/problem.h"

/* Geometric multigrid: coarser and coarser lattices. */
typedef struct Levels Levels;

Levels *levels_open(const Problem *problem);
void levels_close(Levels *levels);

/* One V-cycle from 0. Both vectors are 0 at cells that are not free. */
bool levels_cycle(const Levels *levels, const float *right_side, float *correction);

/* Algebraic multigrid: coarse levels that follow the couplings between cells. */
typedef struct Aggregates Aggregates;

Aggregates *aggregates_open(const Problem *problem);
void aggregates_close(Aggregates *aggregates);

/* One K-cycle from 0, which is not linear. Both vectors are 0 at cells that are not free. */
bool aggregates_cycle(const Aggregates *aggregates, const float *right_side, double *correction);
