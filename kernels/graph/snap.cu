/* The passes of snapping on a GPU. */
#include "common/launch.cuh"
#include "graph/places/steps.h"

SNAP_PASSES(DEFINE_GPU_PASS)
