/* The GPU's side of sum.c. */
#include "common/sum.cuh"
#include "sum_steps.h"

TEST_PASSES(DEFINE_GPU_PASS)
