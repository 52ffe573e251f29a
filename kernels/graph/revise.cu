/* The passes that revise a graph, on a GPU. */
#include "graph/arc_pass.cuh"
#include "graph/revise_steps.h"

REVISION_PASSES(DEFINE_GPU_PASS)
