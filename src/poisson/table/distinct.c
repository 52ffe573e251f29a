/*
 * A line's coordinate mostly recurs in each of its cells. So a hash table of fixed size filters out
 * the repeats first, and leaves little to be sorted. Any that it lets through go after the sort.
 */
#include "poisson/table/distinct.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/atomics.h"
#include "common/ordering.h"
#include "engine/cpu.h"

/* The small table fits on the stack, and the large one in the second-level cache. */
#define SMALL_TABLE_BITS 11
#define LARGE_TABLE_BITS 17
#define PROBES 4
#define VALUES_PER_TASK 4096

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
    uint64_t seen[1 << SMALL_TABLE_BITS];
    int bits = LESSER(bit_length(count) + 1, SMALL_TABLE_BITS);
    memset(seen, 0, sizeof *seen << bits);
    size_t passed = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++)
        if (is_new(seen, bits, key_of(values[i]))) {
            is_sorted &= passed == 0 || distinct[passed - 1] < values[i];
            distinct[passed++] = values[i] + 0.0;
        }
    if (is_sorted)
        return passed;
    qsort(distinct, passed, sizeof *distinct, by_value);
    size_t kept = 1;
    for (size_t i = 1; i < passed; i++)
        if (distinct[i] != distinct[kept - 1])
            distinct[kept++] = distinct[i];
    return kept;
}

typedef struct Filter {
    const double *values;
    uint64_t *seen;
    uint64_t *keys;
    uint32_t *key_count;
    double *distinct;
} Filter;

static void filter_values(const Filter *filter, Span span)
{
    uint64_t keys[VALUES_PER_TASK];
    uint32_t count = 0;
    FOR_EACH_IN_SPAN (i, span) {
        keys[count] = key_of(filter->values[i]);
        count += is_new(filter->seen, LARGE_TABLE_BITS, keys[count]);
    }
    memcpy(filter->keys + atomic_add32(filter->key_count, count), keys, count * sizeof *keys);
}
DEFINE_HOST_PASS(SPAN, filter_values, Filter, VALUES_PER_TASK)

static void restore_value(const Filter *filter, size_t i)
{
    filter->distinct[i] = value_of_key(filter->keys[i]);
}
DEFINE_HOST_PASS(INDEX, restore_value, Filter)

size_t sort_many_coordinates(Workspace *host, const double *values, size_t count, double *distinct)
{
    uint32_t passed = 0;
    Filter filter = {values, ALLOCATE_ZEROED(host, uint64_t, 1 << LARGE_TABLE_BITS),
                     ALLOCATE(host, uint64_t, count), &passed, distinct};
    if (!filter.seen || !filter.keys || !cpu_filter_values(host, &filter, count))
        return 0;
    size_t kept = passed;
    bool done = workspace_sort_unique(host, filter.keys, &kept, 64) &&
                cpu_restore_value(host, &filter, kept);
    RELEASE(host, filter.seen, filter.keys);
    return done ? kept : 0;
}
