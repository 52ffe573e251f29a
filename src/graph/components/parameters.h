/* What a backend may ask about a graph's components. */
#pragma once

#include "graph/parameters.h"

typedef struct ComponentParameters {
    EdgeLayout layout;
    bool strong;
} ComponentParameters;
