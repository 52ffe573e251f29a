/* What the rim of each region, which is the fixed cells beside it, says about a problem. */
#pragma once

#include "poisson/problem.h"
#include "poisson/rim_steps.h"

/* Fails if a region has no rim. It also sets `has_walls`. */
bool check_rims(Problem *problem);
bool refuse_region(const Problem *problem, uint64_t cell);

/* Clamps and rounds the solution of each grid whose kind allows it. */
bool tidy_solution(const Problem *problem);

/* Lowers a tolerance that is too coarse for tidy_solution to round by, unless it is a rough one. */
bool tighten_for_whole_numbers(const Problem *problem, double *tolerance);
