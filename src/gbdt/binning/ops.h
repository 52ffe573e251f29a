/* What each device does to sort, sample and bin the values of features. */
#pragma once

#include "engine/pass.h"
#include "gbdt/binning/bin_steps.h"
#include "gbdt/binning/sample_steps.h"

/*
 * `step(arguments, row, feature, values, count)`, over all that is present in `arguments->source`.
 * The values are those of so many rows from this one, and NaN where missing.
 */
#define VALUE_SIGNATURE ROW_SIGNATURE

#define BINNING_PASSES(PASS)                                                                       \
    PASS(ROW, copy_column, ColumnCopy)                                                             \
    PASS(ROW, copy_codes, CodeCopy)                                                                \
    PASS(ROW, count_values, Listing)                                                               \
    PASS(ROW, list_values, Listing)                                                                \
    PASS(VALUE, widen_extent, ExtentUpdate)                                                        \
    PASS(VALUE, bin_values, Binning)                                                               \
    PASS(INDEX, key_by_value, Ordering)                                                            \
    PASS(INDEX, key_by_group, Ordering)                                                            \
    PASS(INDEX, gather_sorted, Sorting)                                                            \
    PASS(INDEX, find_feature, Sorting)                                                             \
    PASS(INDEX, flag_starts, SampleSummary)                                                        \
    PASS(INDEX, find_extent, SampleSummary)                                                        \
    PASS(INDEX, read_gap, GapLookup)                                                               \
    PASS(INDEX, bin_levels, LevelBinning)                                                          \
    PASS(SPAN, total_counts, Listing, 65536, 0)
BINNING_PASSES(DECLARE_PASS)
