/* The vote for a picture's lines on a GPU: a block a tile, with its cells in shared memory. */
#include "common/launch.cuh"
#include "hough/lines/line_steps.h"

DEFINE_GPU_TEAM_PASS(vote_in_tile, LineVote)
DEFINE_GPU_INDEX_PASS(shape_piece, LineVote)
