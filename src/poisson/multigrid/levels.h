/* Geometric multigrid: a hierarchy of coarser and coarser lattices. */
#pragma once

#include "poisson/problem.h"

typedef struct Levels Levels;

Levels *levels_open(const Problem *problem);
void levels_close(Levels *levels);

/* One V-cycle from 0. Both vectors are 0 at cells that are not free. */
bool levels_cycle(const Levels *levels, const float *right_side, double *correction);
