#pragma once

#include "engine/algorithm/algorithm.h"
#include "graph/paths/ops.h"

/* Like cpu_settle and gpu_settle, but it takes negative costs, and also sets the parents. */
bool negative_settle(const Assignment *assignment, const Search *search, SearchCounts *counts);
