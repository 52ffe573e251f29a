/* The passes that customize a hierarchy, on a GPU. */
#include "graph/arc_pass.cuh"
#include "graph/hierarchy/steps.h"

HIERARCHY_PASSES(DEFINE_GPU_PASS)
DEFINE_GPU_PASS(INDEX, relax_share, Customization)
