/* Proposing lines and circles among points on a GPU. */
#include "common/launch.cuh"
#include "hough/points/figure_steps.h"

DEFINE_GPU_INDEX_PASS(run_trial, Trials)
DEFINE_GPU_TEAM_PASS(sweep_theta, Sweep)
