/* What a backend gets for a graph's triangles. It asks with an EdgeLayout alone. */
#pragma once

#include "graph/parameters.h"

enum { TRIANGLE_VERTEX, TRIANGLE_DEGREE, TRIANGLE_COUNT, TRIANGLE_CLUSTERING, TRIANGLE_COLUMNS };
#define TRIANGLE_IDS (1 << TRIANGLE_VERTEX)
