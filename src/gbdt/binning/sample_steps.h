/* The passes that tell the host about a sorted sample. */
#pragma once

#include "gbdt/binning/value_steps.h"

/* The complement of the least key of a feature's values, and the greatest. Zeros for no values. */
typedef struct Extent {
    uint64_t below;
    uint64_t above;
} Extent;

typedef struct Outline {
    SortedValues sorted;
    uint32_t *starts;
    Extent *extents;
} Outline;

PORTABLE void flag_starts(const Outline *outline, size_t word)
{
    const double *values = outline->sorted.values;
    size_t end = LESSER(32 * word + 32, outline->sorted.count);
    uint32_t bits = 0;
    for (size_t place = GREATER(32 * word, 1); place < end; place++)
        bits |= (uint32_t)(values[place] != values[place - 1]) << place % 32;
    outline->starts[word] = bits;
}

PORTABLE void take_extent(const Outline *outline, size_t feature)
{
    const uint32_t *first = outline->sorted.first + feature;
    Extent extent = {0, 0};
    if (first[0] < first[1]) {
        extent.below = ~order_key(outline->sorted.values[first[0]]);
        extent.above = order_key(outline->sorted.values[first[1] - 1]);
    }
    outline->extents[feature] = extent;
}

typedef struct Widening {
    Values source;
    const Extent *sampled;
    Extent *whole;
} Widening;

/* Few values lie outside those of the sample, so there are few atomic operations. */
PORTABLE void widen_extent(const Widening *widening, size_t row, uint32_t feature,
                           const double *values, int count)
{
    (void)row;
    const Extent sampled = widening->sampled[feature];
    for (int i = 0; i < count; i++) {
        uint64_t key = order_key(values[i]);
        if (~key > sampled.below && !isnan(values[i]))
            atomic_raise64(&widening->whole[feature].below, ~key);
        if (key > sampled.above && !isnan(values[i]))
            atomic_raise64(&widening->whole[feature].above, key);
    }
}

typedef struct Gap {
    double below;
    double above;
} Gap;

typedef struct Picking {
    const double *values;
    const uint32_t *places; /* none is 0 */
    Gap *gaps;
} Picking;

PORTABLE void pick_gap(const Picking *picking, size_t item)
{
    const double *above = picking->values + picking->places[item];
    Gap gap = {above[-1], above[0]};
    picking->gaps[item] = gap;
}
