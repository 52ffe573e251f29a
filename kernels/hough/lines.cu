/* The vote for a picture's lines on a GPU: a block a tile, with its cells in shared memory. */
#include "common/launch.cuh"
#include "hough/lines/line_steps.h"

LINE_PASSES(DEFINE_GPU_PASS)
