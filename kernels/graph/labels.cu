/* The passes that get distances from a hierarchy, on a GPU. */
#include "common/launch.cuh"
#include "graph/paths/label_steps.h"

LABEL_PASSES(DEFINE_GPU_PASS)
