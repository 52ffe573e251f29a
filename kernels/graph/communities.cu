/* The passes of the Leiden method on a GPU. */
#include "graph/arc_pass.cuh"
#include "graph/communities/level_steps.h"
#include "graph/communities/move_steps.h"

LEIDEN_LEVEL_PASSES(DEFINE_GPU_PASS)
LEIDEN_MOVE_PASSES(DEFINE_GPU_PASS)
