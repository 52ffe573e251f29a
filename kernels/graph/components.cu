/* The passes of connected components on a GPU. */
#include "graph/arc_pass.cuh"
#include "graph/components/roster_steps.h"
#include "graph/components/strong_steps.h"

COMPONENT_PASSES(DEFINE_GPU_PASS)
ROSTER_PASSES(DEFINE_GPU_PASS)
STRONG_PASSES(DEFINE_GPU_PASS)
