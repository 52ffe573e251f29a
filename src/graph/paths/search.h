#pragma once

#include "engine/algorithm/algorithm.h"
#include "graph/paths/ops.h"

typedef struct SearchOptions {
    uint32_t seed_count;
    bool wants_parents;
    bool masked;
} SearchOptions;

extern const CostRange unit_costs;

/* Whether a sum of costs could pass the largest float8. */
bool search_may_overflow(const Search *search);

/* Finds the distances, unless a scout has, and the parents of a search that has lanes and seeds. */
bool search_run(Assignment *assignment, Search *search, SearchOptions options,
                SearchCounts *counts);
