/* Canny's method on a GPU. */
#include "common/launch.cuh"
#include "hough/edges/edge_steps.h"

DEFINE_GPU_INDEX_PASS(raise_peaks, Canny)
DEFINE_GPU_INDEX_PASS(mark_ridges, Canny)
DEFINE_GPU_INDEX_PASS(plant_ridges, Canny)
DEFINE_GPU_INDEX_PASS(join_ridges, Canny)
DEFINE_GPU_INDEX_PASS(keep_edges, Canny)
DEFINE_GPU_INDEX_PASS(list_edges, Canny)
