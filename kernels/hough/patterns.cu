/* Finding a template of points on a GPU. */
#include "common/launch.cuh"
#include "hough/points/pattern_steps.h"

DEFINE_GPU_INDEX_PASS(propose_at_anchor, PatternSearch)
DEFINE_GPU_INDEX_PASS(refine_placement, PatternSearch)
DEFINE_GPU_INDEX_PASS(count_matched_points, PatternSearch)
