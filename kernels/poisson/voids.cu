/* Labelling regions, measuring their rims, and finding the outside. */
#include "common/launch.cuh"
#include "poisson/rim_steps.h"
#include "poisson/voids/outside_steps.h"

REGION_PASSES(DEFINE_GPU_PASS)
RIM_PASSES(DEFINE_GPU_PASS)
OUTSIDE_PASSES(DEFINE_GPU_PASS)
