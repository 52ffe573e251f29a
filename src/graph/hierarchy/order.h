/* The ways to rank a graph's vertices. Each returns false if it gives up, or if the job has
 * stopped. */
#pragma once

#include "graph/hierarchy/adjacency.h"
#include "graph/hierarchy/skeleton.h"

/* The share of a whole build's progress that finding the order takes. */
#define ORDER_PROGRESS 0.85

/* Whether a quick look at the arcs shows that the graph has no small separators. */
bool order_is_hopeless(Workspace *host, const Graph *graph);

/* By nested dissection. It gives up if the separators alone make the tree too high. */
bool order_by_dissection(Workspace *host, const Adjacency *adjacency, uint32_t *ranks);

/* The order of some other version. A name is a vertex's id, or the hash of an id that is text. */
typedef struct OldOrder {
    const Skeleton *skeleton; /* on the host */
    const int64_t *names;
} OldOrder;

/* Keeps that, but for the vertices that it adds to `promoted`. It gives up if those are many. */
bool order_as_before(Workspace *host, const Adjacency *adjacency, const int64_t *names,
                     OldOrder old, uint32_t *ranks, uint32_t *promoted);
