/*
 * A keyed 128-bit hash: SipHash-1-3 (Aumasson and Bernstein) over whole 64-bit words. Without the
 * key, nobody can make two inputs collide and so be served another's resident input.
 */
#pragma once

#include "common/portable.h"

typedef struct Digest {
    uint64_t low;
    uint64_t high;
} Digest;

typedef struct Hasher {
    uint64_t state[4];
    uint64_t words;
} Hasher;

Hasher hasher_start(Digest secret);
void hasher_add_word(Hasher *hasher, uint64_t word);

/* Also hashes the length, so that what follows cannot be mistaken for more of the same. */
void hasher_add_bytes(Hasher *hasher, const void *bytes, size_t length);
Digest hasher_finish(Hasher hasher);

static inline bool digests_equal(Digest a, Digest b)
{
    return a.low == b.low && a.high == b.high;
}

/* Combines the digests of parts that say where they belong, in any order. */
static inline Digest digest_sum(Digest a, Digest b)
{
    Digest sum = {a.low + b.low, a.high + b.high};
    return sum;
}
