/* Keeps a tree within max_leaves. leaf_limit.c explains the method. */
#pragma once

#include "engine/workspace.h"
#include "gbdt/boosting/split.h"

/* In host memory, until the next tree is grown. */
typedef struct GrownTree {
    GrownNode *nodes;
    uint32_t count;
} GrownTree;

static inline bool has_too_many_leaves(const Rules *rules, uint32_t node_count)
{
    return rules->max_leaves && node_count / 2 >= rules->max_leaves;
}

/* Keeps the nodes from `first` on, which have no split yet, from getting one that could not stay.
 */
bool close_hopeless_nodes(Workspace *host, const Rules *rules, GrownTree tree, uint32_t first);

/* Makes leaves of the nodes whose splits cannot stay, and of all the nodes below them. */
bool cut_to_max_leaves(Workspace *host, const Rules *rules, GrownTree tree);
