#pragma once

#include "engine/algorithm.h"
#include "graph/ops.h"

/* Settles the layout's one-way rule, from rows whose ends have been numbered. */
bool settle_twins(const Assignment *assignment, const Input *input, Build *build);
