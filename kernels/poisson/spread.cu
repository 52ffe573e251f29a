/* Spreads stored arrays over their cells on a GPU. */
#include "common/launch.cuh"
#include "poisson/jobs/spread_steps.h"

SPREAD_PASSES(DEFINE_GPU_PASS)
