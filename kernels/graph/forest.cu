/* The passes of the spanning forest on a GPU. */
#include "graph/arc_pass.cuh"
#include "graph/forest/steps.h"

SPANNING_FOREST_PASSES(DEFINE_GPU_PASS)
