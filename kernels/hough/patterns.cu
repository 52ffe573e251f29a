/* Finding a template of points on a GPU. */
#include "common/launch.cuh"
#include "hough/points/pattern_steps.h"

PATTERN_PASSES(DEFINE_GPU_PASS)
