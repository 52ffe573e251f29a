#pragma once

#include "engine/algorithm/algorithm.h"
#include "graph/betweenness/links.h"
#include "graph/betweenness/numbers.h"

/*
 * Sums the dependencies of so many sources, drawn at random, for each vertex or for each link. The
 * sums are on the device. NULL on failure.
 */
Score *sum_dependencies(Assignment *assignment, const Links *links, uint32_t sources);
