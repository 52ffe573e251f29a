/* A backend asks for a spanning forest with an EdgeLayout alone. These are the result's columns. */
#pragma once

#include "graph/parameters.h"

enum { FOREST_EDGE, FOREST_SOURCE, FOREST_TARGET, FOREST_COST, FOREST_COLUMNS };
#define FOREST_IDS (1 << FOREST_EDGE | 1 << FOREST_SOURCE | 1 << FOREST_TARGET)
