/* The passes that make a simple graph on a GPU. */
#include "graph/arc_pass.cuh"
#include "graph/simple/steps.h"

SIMPLE_GRAPH_PASSES(DEFINE_GPU_PASS)
