/* Proposing lines and circles among points on a GPU. */
#include "common/launch.cuh"
#include "hough/points/seed_steps.h"

SEED_PASSES(DEFINE_GPU_PASS)
