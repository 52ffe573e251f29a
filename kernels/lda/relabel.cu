/* The passes that read and change tokens' topics, on a GPU. */
#include "common/launch.cuh"
#include "lda/relabel_steps.h"

RELABELLING_PASSES(DEFINE_GPU_PASS)
