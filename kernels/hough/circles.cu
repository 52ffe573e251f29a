/* The search for a picture's circles on a GPU. */
#include "common/launch.cuh"
#include "hough/circles/circle_steps.h"

DEFINE_GPU_INDEX_PASS(vote_for_centres, CentreVote)
DEFINE_GPU_INDEX_PASS(find_centres, CentreVote)
DEFINE_GPU_TEAM_PASS(fit_rim, RimFit)
