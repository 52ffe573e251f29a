/*
 * The vote for a picture's lines on a GPU. A block takes a tile, whose cells are in shared memory.
 */
#include "common/launch.cuh"
#include "hough/lines/line_steps.h"

LINE_PASSES(DEFINE_GPU_PASS)
