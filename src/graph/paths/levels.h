#pragma once

#include "graph/paths/ops.h"

bool levels_may_pay(const Search *search);

/* Unless it has `finished`, the distances are untouched, and the parents that it set are right. */
bool levels_search(Workspace *workspace, const Search *search, SearchCounts *counts,
                   bool *finished);
