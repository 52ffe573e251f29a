/* Algebraic multigrid: coarse levels that follow the couplings between cells. */
#pragma once

#include "poisson/problem.h"

typedef struct Aggregates Aggregates;

Aggregates *aggregates_open(const Problem *problem);
void aggregates_close(Aggregates *aggregates);

/* One K-cycle from 0, which is not linear. Both vectors are 0 at cells that are not free. */
bool aggregates_cycle(const Aggregates *aggregates, const float *right_side, double *correction);
