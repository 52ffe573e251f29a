#include "gbdt/exchange/nodes.h"

const char *lay_out_tree(Attempt *attempt, const NodeSource *source, Tree *tree)
{
    uint32_t *queue = ATTEMPT_ARRAY(attempt, uint32_t, source->count);
    bool *is_queued = ATTEMPT_ARRAY(attempt, bool, source->count);
    tree->nodes = ATTEMPT_ARRAY(attempt, TreeNode, source->count);
    tree->node_count = 1;
    is_queued[0] = true;
    for (uint32_t i = 0, depth = 0, level_end = 1; i < tree->node_count; i++) {
        allow_cancel();
        if (i == level_end) {
            level_end = tree->node_count;
            if (++depth > MAX_TREE_DEPTH)
                GIVE_UP(attempt, SQLSTATE_NOT_SUPPORTED, "Train with a smaller max_depth.",
                        "a tree deeper than %d cannot be imported", MAX_TREE_DEPTH);
        }
        Children children;
        tree->nodes[i] = source->read(source->context, queue[i], &children);
        if (tree->nodes[i].kind == NODE_LEAF)
            continue;
        tree->nodes[i].left = tree->node_count;
        for (int side = 0; side < 2; side++) {
            int64_t child = side ? children.right : children.left;
            if (child < 0 || child >= source->count || is_queued[child])
                return attempt_format(attempt,
                                      "the nodes do not form a tree: node %u has the child %lld",
                                      queue[i], (long long)child);
            is_queued[child] = true;
            queue[tree->node_count++] = child;
        }
    }
    return NULL;
}

void node_take_set(TreeNode *node, const uint32_t *set, uint32_t codes)
{
    node->kind = NODE_CATEGORY;
    node->value = 0;
    node->set = set;
    node->set_words = divide_up(codes, 32);
    while (node->set_words > 0 && !set[node->set_words - 1])
        node->set_words--;
}
