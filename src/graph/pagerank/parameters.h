/* What a backend may ask about the ranks of a graph's vertices. */
#pragma once

#include "graph/parameters.h"

enum { RANK_VERTEX, RANK_VALUE, RANK_COLUMNS };
#define RANK_IDS (1 << RANK_VERTEX)

/* Below this, the rounding of doubles would hide whether the tolerance is met. */
#define LEAST_RANK_TOLERANCE 1e-15
#define MAX_RANK_ITERATIONS 1000000

typedef struct PageRankParameters {
    EdgeLayout layout;
    double damping;      /* from 0, and below 1 */
    double tolerance;    /* for the sum of the ranks' errors */
    uint32_t iterations; /* 0 to go on until the tolerance is met */
    uint32_t seed_count; /* of the ids in GRAPH_IDS; with none, every vertex is a seed */
} PageRankParameters;
