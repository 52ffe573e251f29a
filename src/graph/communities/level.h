/* A graph as the Leiden method sees it. Each vertex stands for some of the user's. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "graph/simple/simple.h"

/* Weights are integers, whose sums do not depend on the order of the threads or the edges. */
typedef struct Level {
    SimpleGraph simple; /* with both directions of each edge */
    int64_t *strengths; /* the weight of each vertex's edges, with those inside it counted twice */
    int64_t total;      /* of the strengths; it is the same on every level */
} Level;

/* Derives the first Level from a BuiltGraph. The second takes its costs for the weights. */
Derivation level_of_edges, level_of_weights;

/*
 * Numbers the labels that are in use from 0, in their order, and puts those numbers in their place.
 * A label is below twice the number of vertices.
 */
bool compact_labels(Workspace *workspace, uint32_t vertices, uint32_t *labels, uint32_t *count);

/* Adds each vertex's strength to the total of its group. */
bool level_add_strengths(Workspace *workspace, const Level *level, const uint32_t *groups,
                         int64_t *totals);

/* Makes a vertex of each of `count` groups. */
bool level_aggregate(Workspace *workspace, const Level *level, const uint32_t *groups,
                     uint32_t count, Level *coarse);

/* That of the partition in which each vertex is alone. */
bool level_modularity(Workspace *workspace, const Level *level, double resolution,
                      double *modularity);

bool level_download(Workspace *workspace, Workspace *host, const Level *level, Level *copy);
void level_release(Workspace *workspace, const Level *level);
