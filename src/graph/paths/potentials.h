/* Lower bounds on the distances to a goal, from a hierarchy, computed as they are asked for. */
#pragma once

#include "engine/frontier.h"
#include "graph/hierarchy/hierarchy.h"
#include "graph/paths/vertex_map.h"

typedef struct Potentials {
    const uint32_t *ranks;
    const PrunedNode *nodes;
    const PrunedEdge *edges;
    Direction outward; /* in which a route leaves an edge's lower end */

    /* What is known, in pages of consecutive ranks, since a vertex's parent is often the next. */
    VertexMap page_numbers;
    Scratch slabs; /* of pointers, each to some pages */
    uint32_t last_page;
    double *last_values;

    /* These are by depth, and are one allocation. */
    double *of_branch; /* the potentials along the branch that was last looked at */
    uint32_t *branch;
    uint32_t branch_length;
    bool has_failed;
} Potentials;

/*
 * They lead to the nearest of the goals, each of which adds its own distance. If `is_backward`,
 * they bound the distances from there. False if the job has stopped.
 */
bool potentials_start(Potentials *potentials, Workspace *host, const Hierarchy *hierarchy,
                      ReachedList goals, bool is_backward);
void potentials_end(const Potentials *potentials);

/* Infinite if no path leads to the goal, or if the job has stopped. */
double potential_of(Potentials *potentials, uint32_t vertex);
