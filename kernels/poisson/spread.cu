/* Spreads stored arrays over their cells on a GPU. */
#include "common/launch.cuh"
#include "poisson/jobs/spread_steps.h"

DEFINE_GPU_INDEX_PASS(count_elements, Spread)
DEFINE_GPU_INDEX_PASS(spread_cell, Spread)
