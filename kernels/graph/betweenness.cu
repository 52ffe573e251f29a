/* The passes of betweenness on a GPU. */
#include "graph/arc_pass.cuh"
#include "graph/betweenness/lane_steps.h"
#include "graph/betweenness/link_steps.h"
#include "graph/betweenness/row_steps.h"

LINK_PASSES(DEFINE_GPU_PASS)
LANE_PASSES(DEFINE_GPU_PASS)
SCORE_ROW_PASSES(DEFINE_GPU_PASS)
