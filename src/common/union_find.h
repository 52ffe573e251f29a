/*
 * Disjoint sets that many threads may join at once. A node's parent is never greater than the node
 * itself, so a root is the least of its tree, whatever the order of the joins.
 */
#pragma once

#include "common/atomics.h"

/* Halves the path on its way. Any ancestor will do as a parent, so threads cannot spoil it. */
PORTABLE uint64_t find_root(uint64_t *parents, uint64_t node)
{
    uint64_t parent = atomic_peek64(&parents[node]);
    while (parent != node) {
        uint64_t grandparent = atomic_peek64(&parents[parent]);
        if (grandparent != parent)
            atomic_put64(&parents[node], grandparent);
        node = parent;
        parent = grandparent;
    }
    return node;
}

/* The greater root is hung under the lesser. If another thread has moved it, this tries again. */
PORTABLE void join_sets(uint64_t *parents, uint64_t first, uint64_t second)
{
    uint64_t one = atomic_peek64(&parents[first]);
    uint64_t other = atomic_peek64(&parents[second]);
    while (one != other) {
        one = find_root(parents, one);
        other = find_root(parents, other);
        uint64_t greater = GREATER(one, other);
        if (one != other &&
            atomic_swap_if64(&parents[greater], greater, LESSER(one, other)) == greater)
            return;
    }
}
