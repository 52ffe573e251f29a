/* The shortest-path passes on a GPU. */
#include "graph/arc_pass.cuh"
#include "graph/paths/ops.h"

PATH_PASSES(DEFINE_GPU_PASS)
