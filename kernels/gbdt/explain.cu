/* The passes that explain a table's rows, on a GPU. */
#include "common/launch.cuh"
#include "gbdt/jobs/explain_steps.h"

EXPLAIN_PASSES(DEFINE_GPU_PASS)
