#pragma once

#include "graph/paths/ops.h"

bool levels_may_pay(const Search *search);

/* If `finished` is false, the distances are untouched, and the parents set so far are right. */
bool levels_search(Workspace *workspace, const Search *search, SearchCounts *counts,
                   bool *finished);
