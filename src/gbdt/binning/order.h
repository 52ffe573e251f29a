/* Sorting on the device. */
#pragma once

#include "gbdt/binning/ops.h"

/* Sorts items by group, then value, then number. Allocates the ordering's keys and order. */
bool order_items(Workspace *device, Ordering *ordering, size_t count);

/* How many values are present in all rows. */
bool count_present(const Input *input, const Values *values, uint64_t *count);

/* The present values of a share of the rows, which is the same on every device. */
bool sort_values(const Input *input, const Values *values, uint32_t feature_count, double share,
                 SortedValues *sorted);

/* The same on the CPU, without `rows` and `features`, where all features are plain columns. */
bool cpu_sort_columns(const Input *input, const Values *values, double share, SortedValues *sorted);

/* The bound that this share of 32-bit random numbers falls below. */
static inline uint64_t draws_for_share(double share)
{
    return (uint64_t)ceil(LESSER(share, 1) * 0x1p32);
}
