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

/* Stops the job because one has. Always returns false. */
bool search_refuse_overflow(Monitor *monitor, const CostRange *costs);

/* Finds the distances, unless they are set, and the parents of a search with lanes and seeds. */
bool search_run(Assignment *assignment, Search *search, SearchOptions options,
                SearchCounts *counts);

/* The methods that it chooses among, besides cpu_settle and gpu_settle. */
Settle mask_settle;

bool levels_may_pay(const Search *search);

/* If `finished` is false, the distances are untouched, and the parents set so far are right. */
bool levels_search(Workspace *workspace, const Search *search, SearchCounts *counts,
                   bool *finished);

/* Like cpu_settle and gpu_settle, but it takes negative costs, and also sets the parents. */
bool negative_settle(const Assignment *assignment, const Search *search, SearchCounts *counts);
