#include "common/hash.h"

#include <string.h>

#include "common/cancel.h"

#define FINISHING_ROUNDS 3

static inline uint64_t rotated(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static inline void half_round(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t *d, int s, int t)
{
    *a += *b;
    *c += *d;
    *b = rotated(*b, s) ^ *a;
    *d = rotated(*d, t) ^ *c;
    *a = rotated(*a, 32);
}

static inline void mix(uint64_t *v)
{
    half_round(&v[0], &v[1], &v[2], &v[3], 13, 16);
    half_round(&v[2], &v[1], &v[0], &v[3], 17, 21);
}

static inline void absorb(Hasher *hasher, uint64_t word)
{
    hasher->state[3] ^= word;
    mix(hasher->state);
    hasher->state[0] ^= word;
    hasher->words++;
}

/* Returns where the whole words end. */
PORTABLE const char *absorb_words(Hasher *hasher, const char *next, size_t length)
{
    for (uint64_t word; length >= sizeof word; next += sizeof word, length -= sizeof word) {
        memcpy(&word, next, sizeof word);
        absorb(hasher, word);
    }
    return next;
}

Hasher hasher_start(Digest secret)
{
    return (Hasher){{secret.low ^ 0x736f6d6570736575U, secret.high ^ 0x646f72616e646f6dU ^ 0xee,
                     secret.low ^ 0x6c7967656e657261U, secret.high ^ 0x7465646279746573U},
                    0};
}

void hasher_add_word(Hasher *hasher, uint64_t word)
{
    absorb(hasher, word);
}

void hasher_add_bytes(Hasher *hasher, const void *bytes, size_t length)
{
    Hasher local = *hasher;
    absorb(&local, length);
    const char *next = bytes;
    for (; length > BYTES_BETWEEN_CANCELS; length -= BYTES_BETWEEN_CANCELS) {
        allow_cancel();
        next = absorb_words(&local, next, BYTES_BETWEEN_CANCELS);
    }
    next = absorb_words(&local, next, length);
    length %= sizeof(uint64_t);
    if (length > 0) {
        uint64_t word = 0;
        memcpy(&word, next, length);
        absorb(&local, word);
    }
    *hasher = local;
}

static uint64_t squeeze(uint64_t *v)
{
    for (int round = 0; round < FINISHING_ROUNDS; round++)
        mix(v);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

Digest hasher_finish(Hasher hasher)
{
    absorb(&hasher, hasher.words * sizeof(uint64_t) << 56);
    Digest digest;
    hasher.state[2] ^= 0xee;
    digest.low = squeeze(hasher.state);
    hasher.state[1] ^= 0xdd;
    digest.high = squeeze(hasher.state);
    return digest;
}
