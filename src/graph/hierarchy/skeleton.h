/*
 * The part of a hierarchy that does not depend on costs; hierarchy.c explains it. Vertices are
 * known here by their ranks, and each edge is listed at its lower end.
 */
#pragma once

#include "graph/graph.h"

/* A label has an entry for each depth, and a level of the tree is a launch on a GPU. */
#define MAX_TREE_HEIGHT 4096

/* So many of a vertex's pairs of edges are a share: one GPU thread's work in customizing. */
#define PAIRS_PER_SHARE 2

/* A vertex in the elimination tree. Its edges all lead to ancestors, the nearest first. */
typedef struct TreeNode {
    uint32_t parent; /* NO_VERTEX for a root */
    uint32_t first_edge;
    uint16_t degree;
    uint16_t depth; /* 0 for a root */
} TreeNode;

typedef struct Skeleton {
    uint32_t vertex_count;
    uint32_t edge_count;
    uint32_t height; /* more than any depth */

    /* Walks up the tree need only these, which are one allocation. */
    uint32_t *ranks;       /* of each vertex */
    TreeNode *nodes;       /* by rank, which is a postorder */
    uint16_t *edge_depths; /* of each edge's upper end */

    /* The rest is another. A leaf's level is 0, and any other's is above all its children's. */
    uint32_t *edge_heads;
    uint32_t *by_level;    /* ranks */
    uint32_t *first_share; /* of each of those, and one more entry for the end */
} Skeleton;

/* Where a level begins in by_level, and among the shares. These are in host memory. */
typedef struct Level {
    uint32_t first_place;
    uint32_t first_share;
} Level;

/* An edge has a weight for each direction. An array of weights has all of one, then all of the
 * other. */
typedef enum Direction { UPWARD, DOWNWARD } Direction;

PORTABLE size_t weights_offset(const Skeleton *skeleton, Direction direction)
{
    return direction == UPWARD ? 0 : skeleton->edge_count;
}

PORTABLE uint32_t pairs_of(uint32_t degree)
{
    return degree * (degree - 1) / 2;
}

static inline size_t skeleton_walk_bytes(const Skeleton *skeleton)
{
    return skeleton->vertex_count * (sizeof(uint32_t) + sizeof(TreeNode)) +
           skeleton->edge_count * sizeof(uint16_t);
}

static inline size_t skeleton_rest_bytes(const Skeleton *skeleton)
{
    return (skeleton->edge_count + (size_t)2 * skeleton->vertex_count + 1) * sizeof(uint32_t);
}

/* Points the arrays into those two allocations. False if either is NULL. */
static inline bool skeleton_place(Skeleton *skeleton, void *walk, void *rest)
{
    if (!walk || !rest)
        return false;
    skeleton->ranks = (uint32_t *)walk;
    skeleton->nodes = (TreeNode *)(skeleton->ranks + skeleton->vertex_count);
    skeleton->edge_depths = (uint16_t *)(skeleton->nodes + skeleton->vertex_count);
    skeleton->edge_heads = (uint32_t *)rest;
    skeleton->by_level = skeleton->edge_heads + skeleton->edge_count;
    skeleton->first_share = skeleton->by_level + skeleton->vertex_count;
    return true;
}
