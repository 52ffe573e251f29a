/* What a backend may ask about a graph's communities. The result has the columns of components. */
#pragma once

#include "graph/parameters.h"

/* Far beyond any use, and low enough that no gain overflows a float. */
#define MOST_RESOLUTION 1e12

#define MOST_LEIDEN_ITERATIONS 1000

typedef struct CommunityParameters {
    EdgeLayout layout;
    uint32_t iterations; /* 0 leaves their number to the method */
    double resolution;
    uint64_t seed;
} CommunityParameters;
