/* Proposing lines and circles among points on a GPU. */
#include "common/launch.cuh"
#include "hough/points/figure_steps.h"

FIGURE_PASSES(DEFINE_GPU_PASS)
