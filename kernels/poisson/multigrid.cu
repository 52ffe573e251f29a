/* Preparing grids, conjugate gradients, and coarse lattices. */
#include "poisson/multigrid/level_steps.h"
#include "poisson/multigrid/multigrid_steps.h"
#include "poisson/piece_pass.cuh"
#include "poisson/problem_steps.h"

DEFINE_GPU_PIECE_PASS(survey_cell, Preparation)
DEFINE_GPU_INDEX_PASS(scale_cell, Preparation)
DEFINE_GPU_INDEX_PASS(open_gauge, Gauge)
DEFINE_GPU_PIECE_PASS(place_guess, Gauge)
DEFINE_GPU_PIECE_PASS(harmonic_residual, Gauge)
DEFINE_GPU_PIECE_PASS(biharmonic_residual, Gauge)
DEFINE_GPU_INDEX_PASS(judge_grid, Gauge)
DEFINE_GPU_PIECE_PASS(harmonic_products, Descent)
DEFINE_GPU_PIECE_PASS(biharmonic_products, Descent)
DEFINE_GPU_INDEX_PASS(narrow_estimate, Descent)
DEFINE_GPU_INDEX_PASS(widen_residual, Descent)
DEFINE_GPU_INDEX_PASS(choose_step, Descent)
DEFINE_GPU_PIECE_PASS(take_step, Descent)
DEFINE_GPU_INDEX_PASS(note_change, Descent)
DEFINE_GPU_INDEX_PASS(reopen_grid, Descent)
DEFINE_GPU_INDEX_PASS(find_shares, Coarsening)
DEFINE_GPU_INDEX_PASS(find_coarse_row, Coarsening)
DEFINE_GPU_INDEX_PASS(solve_coarsest, Coarsening)
