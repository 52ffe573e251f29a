#pragma once

#include "graph/ops.h"

/* Decides whether the rows have twins, and updates the layout. Their ends must be numbered. */
bool detect_twins(const Input *input, Build *build);
