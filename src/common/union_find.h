/*
 * Disjoint sets that many threads may unite at once, with no lock. Each set is a tree in an array
 * of parents. No parent is greater than its child, so a root is the least member of its set,
 * however the threads race.
 */
#pragma once

#include "common/atomics.h"

/* Halves the path on its way. Any ancestor will do as a parent, so threads cannot spoil it. */
PORTABLE uint64_t find_root(uint64_t *parents, uint64_t member)
{
    uint64_t parent = atomic_peek64(&parents[member]);
    while (parent != member) {
        uint64_t grandparent = atomic_peek64(&parents[parent]);
        if (grandparent != parent)
            atomic_put64(&parents[member], grandparent);
        member = parent;
        parent = grandparent;
    }
    return member;
}

/* Hangs the greater root under the lesser, and tries again if another thread has moved it first. */
PORTABLE void unite_sets(uint64_t *parents, uint64_t one_member, uint64_t other_member)
{
    uint64_t one = atomic_peek64(&parents[one_member]);
    uint64_t other = atomic_peek64(&parents[other_member]);
    while (one != other) {
        one = find_root(parents, one);
        other = find_root(parents, other);
        uint64_t greater = GREATER(one, other);
        if (one != other &&
            atomic_swap_if64(&parents[greater], greater, LESSER(one, other)) == greater)
            return;
    }
}
