#pragma once

#include "engine/algorithm.h"
#include "graph/paths/ops.h"

/* Like a Settle, but takes negative costs, and also sets the parents. */
bool negative_settle(const Assignment *assignment, const Search *search, SearchCounts *counts);
