/* Pinning a plate to scattered points. */
#include "common/sum.cuh"
#include "poisson/surface/track_steps.h"

SURFACE_PASSES(DEFINE_GPU_PASS)
TRACK_PASSES(DEFINE_GPU_PASS)
