/* Putting trees together, for an import or an export. */
#pragma once

#include "gbdt/exchange/attempt.h"

#define MAX_CATEGORY_CODE ((1 << 24) - 1) /* codes are compared as float32 */
#define MAX_CATEGORY_SET_BYTES ((size_t)256 << 20)
#define MAX_NAMED_FEATURES 100000

typedef struct Children {
    int64_t left;
    int64_t right;
} Children;

/* Nodes in any order, numbered from the root's 0. `read` also gives the children of a split. */
typedef struct NodeSource {
    uint32_t count;
    TreeNode (*read)(void *context, uint32_t number, Children *children);
    void *context;
} NodeSource;

/* Fills in the nodes that the root reaches. Returns NULL, or why they are not a tree. */
const char *lay_out_tree(Attempt *attempt, const NodeSource *source, Tree *tree);

static inline Children swapped(Children children)
{
    return (Children){children.right, children.left};
}

static inline void set_add(uint32_t *set, uint32_t code)
{
    set[code / 32] |= 1U << code % 32;
}

static inline bool set_is_within(const TreeNode *node, uint32_t codes)
{
    uint32_t words = node->set_words;
    return words == 0 || (words - 1) * 32 + bit_length(node->set[words - 1]) <= codes;
}

/* Makes the node a split on this set, which has room for so many codes. */
void node_take_set(TreeNode *node, const uint32_t *set, uint32_t codes);
