/* Comparing, keying and searching what is in order, on either device. */
#pragma once

#include "common/repeatable_math.h"

/* -1, 0 or 1, as qsort wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For several keys: `tie` is evaluated only if these are equal. */
#define COMPARE_OR(a, b, tie) ((a) != (b) ? COMPARE(a, b) : (tie))

static inline int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static inline int compare_keys(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline int compare_reals(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* Bits that sort as the numbers do. */
PORTABLE uint64_t order_key(double value)
{
    uint64_t bits = bits_of_double(value + 0.0);
    return bits ^ (-(bits >> 63) | (uint64_t)1 << 63);
}

PORTABLE double value_of_key(uint64_t key)
{
    return double_of_bits(key >> 63 ? key & INT64_MAX : ~key);
}

/* A binary search: raises `place`, at most to `end`, past every `middle` that `comes_before`. */
#define BISECT(place, end, middle, comes_before)                                                   \
    do {                                                                                           \
        for (uint32_t beyond = (end); (place) < beyond;) {                                         \
            uint32_t middle = (place) + (beyond - (place)) / 2;                                    \
            if (comes_before)                                                                      \
                (place) = (middle) + 1;                                                            \
            else                                                                                   \
                beyond = (middle);                                                                 \
        }                                                                                          \
    } while (0)

PORTABLE uint32_t first_key_not_below(const uint64_t *keys, uint32_t count, uint64_t wanted)
{
    uint32_t low = 0;
    BISECT(low, count, middle, keys[middle] < wanted);
    return low;
}
