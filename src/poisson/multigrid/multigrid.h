/* Multigrid as the last stage of another method. */
#pragma once

#include "poisson/convergence.h"

/* Goes on from the problem's values until the strict rule holds. */
bool finish_by_multigrid(const Problem *problem, const Convergence *convergence,
                         BatchStatus *status, Outcome *outcome);
