/* Preparing grids, conjugate gradients, and coarse lattices. */
#include "common/sum.cuh"
#include "poisson/datum_steps.h"
#include "poisson/multigrid/level_steps.h"
#include "poisson/multigrid/multigrid_steps.h"
#include "poisson/problem_steps.h"

PROBLEM_PASSES(DEFINE_GPU_PASS)
DATUM_PASSES(DEFINE_GPU_PASS)
CONVERGENCE_PASSES(DEFINE_GPU_PASS)
MULTIGRID_PASSES(DEFINE_GPU_PASS)
LEVEL_PASSES(DEFINE_GPU_PASS)
