/* A line's coordinate mostly recurs in each of its cells, so a sieve leaves little to be sorted. */
#include "poisson/table/lattice_coordinates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/atomics.h"
#include "common/ordering.h"
#include "engine/cpu.h"

#define FEW_SIEVE_BITS 11
#define MANY_SIEVE_BITS 17
#define PROBES 4
#define SIEVE_GRAIN 4096

/* Keys order as their numbers do. None is 0. */
static uint64_t key_of(double value)
{
    return order_key(isnan(value) ? NAN : value);
}

/* A key for which there is no room counts as new each time. */
static bool is_new(uint64_t *seen, int bits, uint64_t key)
{
    uint64_t slot = ((key ^ key >> 32) * 0x9e3779b97f4a7c15U) >> (64 - bits);
    for (uint64_t probe = 0; probe < PROBES; probe++) {
        uint64_t held = atomic_peek64(&seen[slot ^ probe]);
        if (held == key)
            return false;
        if (held == 0) {
            atomic_put64(&seen[slot ^ probe], key);
            break;
        }
    }
    return true;
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = key_of(*(const double *)left);
    uint64_t b = key_of(*(const double *)right);
    return COMPARE(a, b);
}

size_t sort_few_coordinates(const double *values, size_t count, double *distinct)
{
    uint64_t seen[1 << FEW_SIEVE_BITS];
    int bits = LESSER(bit_length(count) + 1, FEW_SIEVE_BITS);
    memset(seen, 0, sizeof *seen << bits);
    size_t sieved = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++)
        if (is_new(seen, bits, key_of(values[i]))) {
            is_sorted &= sieved == 0 || distinct[sieved - 1] < values[i];
            distinct[sieved++] = values[i] + 0.0;
        }
    if (is_sorted)
        return sieved;
    qsort(distinct, sieved, sizeof *distinct, by_value);
    size_t kept = 1;
    for (size_t i = 1; i < sieved; i++)
        if (distinct[i] != distinct[kept - 1])
            distinct[kept++] = distinct[i];
    return kept;
}

typedef struct Sieve {
    const double *values;
    uint64_t *seen;
    uint64_t *keys;
    uint32_t *key_count;
    double *distinct;
} Sieve;

static void sieve_values(const Sieve *sieve, Span span)
{
    uint64_t keys[SIEVE_GRAIN];
    uint32_t count = 0;
    FOR_EACH_IN_SPAN (i, span) {
        keys[count] = key_of(sieve->values[i]);
        count += is_new(sieve->seen, MANY_SIEVE_BITS, keys[count]);
    }
    memcpy(sieve->keys + atomic_add32(sieve->key_count, count), keys, count * sizeof *keys);
}
DEFINE_HOST_PASS(SPAN, sieve_values, Sieve, SIEVE_GRAIN)

static void restore_value(const Sieve *sieve, size_t i)
{
    sieve->distinct[i] = value_of_key(sieve->keys[i]);
}
DEFINE_HOST_PASS(INDEX, restore_value, Sieve)

size_t sort_many_coordinates(Workspace *host, const double *values, size_t count, double *distinct)
{
    uint32_t sieved = 0;
    Sieve sieve = {values, ALLOCATE_ZEROED(host, uint64_t, 1 << MANY_SIEVE_BITS),
                   ALLOCATE(host, uint64_t, count), &sieved, distinct};
    if (!sieve.seen || !sieve.keys || !cpu_sieve_values(host, &sieve, count))
        return 0;
    size_t kept = sieved;
    bool done =
        workspace_sort_unique(host, sieve.keys, &kept, 64) && cpu_restore_value(host, &sieve, kept);
    RELEASE(host, sieve.seen, sieve.keys);
    return done ? kept : 0;
}
