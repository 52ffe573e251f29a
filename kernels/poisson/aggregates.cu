/* Making aggregates, and cycling over them. */
#include "common/sum.cuh"
#include "poisson/multigrid/aggregate_steps.h"
#include "poisson/multigrid/pairing_steps.h"

PAIRING_PASSES(DEFINE_GPU_PASS)
AGGREGATE_PASSES(DEFINE_GPU_PASS)
