/* Spreads stored arrays over their cells on a GPU, and finds the flows between those. */
#include "common/launch.cuh"
#include "poisson/jobs/flux_steps.h"
#include "poisson/jobs/spread_steps.h"

SPREAD_PASSES(DEFINE_GPU_PASS)
FLUX_PASSES(DEFINE_GPU_PASS)
