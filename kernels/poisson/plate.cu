/* The thin plate: its levels, its cycle, its conjugate gradients, and the biharmonic fill. */
#include "common/sum.cuh"
#include "poisson/plate/coarsen_steps.h"
#include "poisson/plate/fill_steps.h"
#include "poisson/plate/line_steps.h"
#include "poisson/plate/sheet_steps.h"
#include "poisson/plate/solver_steps.h"

PLATE_COARSENING_PASSES(DEFINE_GPU_PASS)
PLATE_CYCLE_PASSES(DEFINE_GPU_PASS)
PLATE_LINE_PASSES(DEFINE_GPU_PASS)
PLATE_SHEET_PASSES(DEFINE_GPU_PASS)
PLATE_SOLVER_PASSES(DEFINE_GPU_PASS)
PLATE_FILL_PASSES(DEFINE_GPU_PASS)
