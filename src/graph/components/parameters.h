/* What a backend may ask about a graph's components. */
#pragma once

#include "graph/parameters.h"

/* The result's columns, and those that it has in pgRouting's form. */
enum { COMPONENT_VERTEX, COMPONENT_NAME, COMPONENT_SIZE, COMPONENT_COLUMNS };
enum { ROSTER_SEQ, ROSTER_COMPONENT, ROSTER_VERTEX, ROSTER_COLUMNS };

typedef struct ComponentParameters {
    EdgeLayout layout;
    bool strong;
    bool pgrouting;
} ComponentParameters;
