/* What a backend may ask about a graph's components. */
#pragma once

#include "graph/parameters.h"

/* The result's columns, with a bit for each that holds ids. */
enum { COMPONENT_VERTEX, COMPONENT_NAME, COMPONENT_SIZE, COMPONENT_COLUMNS };
#define COMPONENT_IDS (1 << COMPONENT_VERTEX | 1 << COMPONENT_NAME)

/* Those that it has in pgRouting's form. */
enum { ROSTER_SEQ, ROSTER_COMPONENT, ROSTER_VERTEX, ROSTER_COLUMNS };

typedef struct ComponentParameters {
    EdgeLayout layout;
    bool strong;
    bool pgrouting;
} ComponentParameters;
