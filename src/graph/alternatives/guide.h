/* Lower bounds on the distances to one target, which keep the searches for it narrow. */
#pragma once

#include "graph/paths/corridor.h"
#include "graph/paths/potentials.h"

/* It starts as all zeros, but for its workspace and its terrain. */
typedef struct Guide {
    Workspace *host;
    const Terrain *terrain;
    uint32_t target;
    bool has_potentials;
    Potentials potentials;

    /* Without a hierarchy, there is a search from the target. */
    VertexMap distances;
    Frontier frontier;
    double radius; /* the distances up to this are final */
    uint64_t settled;
    bool has_overflowed;
} Guide;

/* Makes it good for the paths between these vertices. False if the job has stopped. */
bool guide_aim(Guide *guide, uint32_t source, uint32_t target);

/*
 * The least length of any path that has come so far to the vertex, as its own sums will round it.
 * Infinite if there is none.
 */
double guide_least_length(Guide *guide, Reached at);
