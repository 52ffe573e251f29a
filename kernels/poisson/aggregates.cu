/* Making aggregates, and cycling over them. */
#include "poisson/multigrid/aggregate_steps.h"
#include "poisson/multigrid/pairing_steps.h"
#include "poisson/piece_pass.cuh"

PAIRING_PASSES(DEFINE_GPU_PASS)
AGGREGATE_PASSES(DEFINE_GPU_PASS)
