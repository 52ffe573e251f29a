#pragma once

#include "graph/build.h"

typedef struct Narrowing {
    uint32_t *seeds; /* both lists are renumbered for the smaller graph */
    uint32_t seed_count;
    uint32_t *goals;
    uint32_t goal_count;
} Narrowing;

/*
 * On the CPU: if one lane would explore only a small part of search->graph, replaces that with
 * the part and returns true. Also false if the job has stopped.
 */
bool narrow_search(Workspace *workspace, Search *search, const Narrowing *narrowing);
