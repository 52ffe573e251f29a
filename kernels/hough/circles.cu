/* The search for a picture's circles on a GPU. */
#include "common/launch.cuh"
#include "hough/circles/rim_steps.h"

CIRCLE_PASSES(DEFINE_GPU_PASS)
