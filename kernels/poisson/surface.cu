/* Pinning a plate to scattered points. */
#include "common/sum.cuh"
#include "poisson/surface/steps.h"

SURFACE_PASSES(DEFINE_GPU_PASS)
