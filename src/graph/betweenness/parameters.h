/* What a backend may ask about betweenness. */
#pragma once

#include "graph/parameters.h"

/* The result's columns, for vertices and for edges. */
enum { SCORED_VERTEX, VERTEX_SCORE, VERTEX_SCORE_COLUMNS };
#define VERTEX_SCORE_IDS (1 << SCORED_VERTEX)
enum { SCORED_EDGE, SCORED_SOURCE, SCORED_TARGET, EDGE_SCORE, EDGE_SCORE_COLUMNS };
#define EDGE_SCORE_IDS (1 << SCORED_EDGE | 1 << SCORED_SOURCE | 1 << SCORED_TARGET)

typedef struct BetweennessParameters {
    EdgeLayout layout;
    uint64_t seed;
    uint32_t samples; /* 0 for every vertex, unless that would take hours */
    bool of_edges;
} BetweennessParameters;
