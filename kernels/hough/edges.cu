/* Canny's method on a GPU. */
#include "common/launch.cuh"
#include "hough/edges/edge_steps.h"

EDGE_PASSES(DEFINE_GPU_PASS)
