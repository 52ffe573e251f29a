#pragma once

#include "engine/algorithm.h"
#include "graph/ops.h"

/* Like a Settle, but takes negative costs too, and then also sets the parents. */
bool mask_settle(const Assignment *assignment, const Search *search, SearchCounts *counts);
