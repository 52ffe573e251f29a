/*
 * Leaf-wise growth, which always splits the leaf that gains most until there are max_leaves (Shi,
 * "Best-first Decision Tree Learning", 2007). It is how LightGBM grows trees.
 *
 * Splitting one leaf at a time would leave a GPU idle, and have the host wait for it at every leaf.
 * But a node's best split does not depend on when it is made, so the best-first tree is part of the
 * tree that grows level by level, and can be cut out of that afterwards. Little of the rest need be
 * grown. More levels only bring more rivals, so a split that best-first order passes over in the
 * levels so far is never chosen later, and its children are closed. A level thus has at most twice
 * max_leaves open nodes.
 */
#include "gbdt/boosting/leaf_limit.h"

#include "engine/frontier.h"

static bool offer_split(Frontier *queue, const Rules *rules, const GrownNode *nodes,
                        uint32_t number)
{
    double order = rules->grows_by_depth ? number : -nodes[number].split.gain;
    return !nodes[number].left || frontier_add(queue, (Queued){order, {number, 0}});
}

static bool choose_splits(Workspace *host, const Rules *rules, GrownTree tree)
{
    for (uint32_t i = 0; i < tree.count; i++)
        tree.nodes[i].is_chosen = false;
    Frontier queue = {.host = host};
    bool done = offer_split(&queue, rules, tree.nodes, 0);
    for (uint32_t leaves = 1; done && queue.count > 0 && leaves < rules->max_leaves; leaves++) {
        GrownNode *node = &tree.nodes[frontier_take(&queue).vertex];
        node->is_chosen = true;
        done = offer_split(&queue, rules, tree.nodes, node->left) &&
               offer_split(&queue, rules, tree.nodes, node->left + 1);
    }
    RELEASE(host, queue.heap.memory);
    return done;
}

bool close_hopeless_nodes(Workspace *host, const Rules *rules, GrownTree tree, uint32_t first)
{
    if (!choose_splits(host, rules, tree))
        return false;
    /* No split gains on a node that already has the greatest score. */
    for (GrownNode *node = tree.nodes + first; node < tree.nodes + tree.count; node++)
        if (!tree.nodes[node->parent].is_chosen)
            node->score = INFINITY;
    return true;
}

bool cut_to_max_leaves(Workspace *host, const Rules *rules, GrownTree tree)
{
    if (!choose_splits(host, rules, tree))
        return false;
    for (GrownNode *node = tree.nodes; node < tree.nodes + tree.count; node++)
        node->left = node->is_chosen ? node->left : 0;
    return true;
}
