/* The vertices and points within the rules' greatest distance of some starts. */
#pragma once

#include "graph/waypoints/journeys.h"

/* The spots that lie on junctions, each as its vertex in the high half and its place in the low. */
typedef struct JunctionSpots {
    uint64_t *keys; /* ascending */
    uint32_t count;
} JunctionSpots;

bool list_junction_spots(const Spots *spots, JunctionSpots *list);

/* It starts as all zeros. */
typedef struct Tree {
    Scratch steps; /* of Step, in host memory, by start, depth, distance and node */
    size_t count;
} Tree;

/* Each node goes to its nearest start. It may run on any thread. False if the job has stopped. */
bool tree_grow(Tree *tree, const Journeys *journeys, const JunctionSpots *junctions, IdList starts);
