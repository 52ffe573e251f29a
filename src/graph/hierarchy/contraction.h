#pragma once

#include "graph/hierarchy/adjacency.h"
#include "graph/hierarchy/skeleton.h"

typedef struct Contraction {
    Skeleton skeleton;
    Level *levels;      /* one more than its height */
    double label_edges; /* how many a walk from a vertex to its root passes, on average */
} Contraction;

/*
 * Allocates the result in `host`, and all else in `scratch`. It uses up the ranks. False if the
 * fill-in is too large, or if the job has stopped.
 */
bool contract(Workspace *host, Workspace *scratch, const Adjacency *adjacency, uint32_t *ranks,
              Contraction *result);
