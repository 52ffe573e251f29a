/* The passes that tell the host about a sorted sample. */
#pragma once

#include "gbdt/binning/value_steps.h"

/*
 * The range of a feature's values, as order keys. The least is stored complemented, so that an
 * atomic maximum can widen both ends, and so that zeros mean no values.
 */
typedef struct Extent {
    uint64_t below;
    uint64_t above;
} Extent;

typedef struct SampleSummary {
    SortedValues sorted;
    uint32_t *starts;
    Extent *extents;
} SampleSummary;

PORTABLE void flag_starts(const SampleSummary *summary, size_t word)
{
    const double *values = summary->sorted.values;
    size_t end = LESSER(32 * word + 32, summary->sorted.count);
    uint32_t bits = 0;
    for (size_t place = GREATER(32 * word, 1); place < end; place++)
        bits |= (uint32_t)(values[place] != values[place - 1]) << place % 32;
    summary->starts[word] = bits;
}

PORTABLE void find_extent(const SampleSummary *summary, size_t feature)
{
    const uint32_t *first = summary->sorted.first + feature;
    Extent extent = {0, 0};
    if (first[0] < first[1]) {
        extent.below = ~order_key(summary->sorted.values[first[0]]);
        extent.above = order_key(summary->sorted.values[first[1] - 1]);
    }
    summary->extents[feature] = extent;
}

typedef struct ExtentUpdate {
    Values source;
    const Extent *sampled;
    Extent *whole;
} ExtentUpdate;

/* Few values lie outside those of the sample, so there are few atomic operations. */
PORTABLE void widen_extent(const ExtentUpdate *update, size_t row, uint32_t feature,
                           const double *values, int count)
{
    (void)row;
    const Extent sampled = update->sampled[feature];
    for (int i = 0; i < count; i++) {
        uint64_t key = order_key(values[i]);
        if (~key > sampled.below && !isnan(values[i]))
            atomic_raise64(&update->whole[feature].below, ~key);
        if (key > sampled.above && !isnan(values[i]))
            atomic_raise64(&update->whole[feature].above, key);
    }
}

/* Two neighbouring values of a feature, between which a cut can go. */
typedef struct Gap {
    double below;
    double above;
} Gap;

typedef struct GapLookup {
    const double *values;
    const uint32_t *places; /* none is 0 */
    Gap *gaps;
} GapLookup;

PORTABLE void read_gap(const GapLookup *lookup, size_t item)
{
    const double *above = lookup->values + lookup->places[item];
    Gap gap = {above[-1], above[0]};
    lookup->gaps[item] = gap;
}
