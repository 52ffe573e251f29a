/* A table's feature values on either device, and the passes over them. */
#pragma once

#include "common/atomics.h"
#include "common/chunk.h"
#include "common/ordering.h"
#include "common/random.h"
#include "gbdt/model/forest.h"

/* So few categories can hold little noise, however rare they are. */
#define FEW_CATEGORIES 16

typedef struct FeatureInfo {
    int8_t direction; /* of a monotone constraint, or 0 */
    bool is_category;
    uint16_t category_count; /* 0 if trees split only on what is derived from it */
    uint32_t source;         /* itself, unless it is derived */
} FeatureInfo;

/* A feature that is a plain column. */
typedef struct Scalar {
    uint32_t feature;
    int column;
} Scalar;

/* Plain columns stay in the input's chunks. What arrays hold is a list of entries for each row. */
typedef struct Values {
    uint32_t scalar_count;
    const Scalar *scalars;
    const int *columns;             /* for each feature; NO_COLUMN if it is in the entries */
    const uint32_t *first_entry;    /* for each row and the end; NULL without arrays */
    const uint32_t *entry_features; /* ascending in each row */
    const double *entry_values;     /* never NaN */
} Values;

PORTABLE double scalar_value(const Chunk *chunk, int column, uint32_t row)
{
    return chunk_is_null(chunk, column, row) ? NAN : chunk_value(chunk, column, row)->real;
}

PORTABLE double value_at(const Values *values, const Chunk *chunk, uint32_t row, uint32_t feature)
{
    if (values->columns[feature] != NO_COLUMN)
        return scalar_value(chunk, values->columns[feature], row);
    uint32_t first = values->first_entry[chunk->first_row + row];
    uint32_t count = values->first_entry[chunk->first_row + row + 1] - first;
    uint32_t entry = first + first_not_below(values->entry_features + first, count, feature);
    return entry < first + count && values->entry_features[entry] == feature
               ? values->entry_values[entry]
               : NAN;
}

/* One of a row's present values, and how far the walk over them has come. */
typedef struct Present {
    uint32_t feature;
    double value;
    uint32_t scalar;
    uint32_t entry;
    uint32_t entry_end;
} Present;

PORTABLE Present walk_start(const Values *values, size_t row)
{
    const uint32_t *first = values->first_entry;
    Present present = {0, 0, 0, first ? first[row] : 0, first ? first[row + 1] : 0};
    return present;
}

PORTABLE bool walk_on(Present *present, const Values *values, const Chunk *chunk, uint32_t row)
{
    while (present->scalar < values->scalar_count) {
        Scalar scalar = values->scalars[present->scalar++];
        present->feature = scalar.feature;
        present->value = scalar_value(chunk, scalar.column, row);
        if (!isnan(present->value))
            return true;
    }
    if (present->entry == present->entry_end)
        return false;
    present->feature = values->entry_features[present->entry];
    present->value = values->entry_values[present->entry++];
    return true;
}

#define FOR_EACH_VALUE(present, values, chunk, row)                                                \
    for (Present present = walk_start(values, (chunk)->first_row + (row));                         \
         walk_on(&present, values, chunk, row);)

typedef struct ColumnCopy {
    int column;
    Value *values;
    uint8_t *nulls; /* optional */
} ColumnCopy;

PORTABLE void copy_column(const ColumnCopy *copy, const Chunk *chunk, uint32_t row)
{
    copy->values[chunk->first_row + row] = *chunk_value(chunk, copy->column, row);
    if (copy->nulls)
        copy->nulls[chunk->first_row + row] = chunk_is_null(chunk, copy->column, row);
}

/* A whole number for each row that is enough to derive a column's levels from. */
typedef struct CodeCopy {
    int column;
    bool is_time;
    uint32_t missing; /* the code of a missing category */
    uint32_t *codes;
} CodeCopy;

/* A time's code has a byte for the level of each of its parts. */
PORTABLE void copy_codes(const CodeCopy *copy, const Chunk *chunk, uint32_t row)
{
    double value = scalar_value(chunk, copy->column, row);
    copy->codes[chunk->first_row + row] =
        copy->is_time ? time_level(DERIVED_HOUR, value) << 8 * DERIVED_HOUR |
                            time_level(DERIVED_WEEKDAY, value) << 8 * DERIVED_WEEKDAY |
                            time_level(DERIVED_MONTH, value) << 8 * DERIVED_MONTH
        : isnan(value) ? copy->missing
                       : (uint32_t)value;
}

/* The bounds between each feature's bins. A category has none. */
typedef struct Bounds {
    const uint32_t *first; /* for each feature and the end */
    const double *bounds;
} Bounds;

/* How many values of one feature a CPU's step takes at once. */
#define VALUES_AT_ONCE 8

/*
 * Finds each value's bin, counting from 0, by binary search. No branch depends on a value, so a CPU
 * can overlap the searches.
 */
PORTABLE void find_bins(const Bounds *bounds, uint32_t feature, const double *values, int count,
                        uint32_t *bins)
{
    const double *own = bounds->bounds + bounds->first[feature];
    uint32_t left = bounds->first[feature + 1] - bounds->first[feature];
    for (int i = 0; i < count; i++)
        bins[i] = 0;
    for (; left > 1; left -= left / 2)
        for (int i = 0; i < count; i++)
            bins[i] += -(uint32_t)(values[i] >= own[bins[i] + left / 2 - 1]) & left / 2;
    for (int i = 0; i < count; i++)
        bins[i] += left && values[i] >= own[bins[i]];
}

/* A row is in a sample if its 32-bit draw is below the bound. */
PORTABLE bool is_drawn(size_t row, uint64_t draws_below)
{
    return random_bits(0, row) >> 32 < draws_below;
}

/* Lists the present values of a share of the rows. */
typedef struct Listing {
    Values source;
    uint64_t draws_below;
    uint32_t *first; /* for each row and the end */
    int64_t *total;
    double *values;
    uint32_t *features;
    uint32_t *rows;
} Listing;

PORTABLE void count_values(const Listing *listing, const Chunk *chunk, uint32_t row)
{
    uint32_t count = 0;
    if (is_drawn(chunk->first_row + row, listing->draws_below))
        FOR_EACH_VALUE (present, &listing->source, chunk, row)
            count++;
    listing->first[chunk->first_row + row + 1] = count;
}

PORTABLE void total_counts(const Listing *listing, Span span)
{
    int64_t total = 0;
    FOR_EACH_IN_SPAN (row, span)
        total += listing->first[row + 1];
    atomic_add_together(listing->total, total);
}

PORTABLE void list_values(const Listing *listing, const Chunk *chunk, uint32_t row)
{
    uint32_t number = (uint32_t)chunk->first_row + row;
    uint32_t next = listing->first[number];
    if (next < listing->first[number + 1])
        FOR_EACH_VALUE (present, &listing->source, chunk, row) {
            listing->values[next] = present.value;
            listing->features[next] = present.feature;
            listing->rows[next++] = number;
        }
}

typedef struct Ordering {
    const double *values;
    double sign;            /* -1 for the greatest first */
    const uint32_t *groups; /* optional */
    uint32_t group_count;
    uint64_t *keys; /* once sorted: the groups, or without any, the values' keys */
    uint32_t *order;
} Ordering;

PORTABLE void key_by_value(const Ordering *ordering, size_t item)
{
    ordering->keys[item] = order_key(ordering->sign * ordering->values[item]);
    ordering->order[item] = (uint32_t)item;
}

PORTABLE void key_by_group(const Ordering *ordering, size_t place)
{
    ordering->keys[place] = ordering->groups[ordering->order[place]];
}

/* Present values by feature, then value, then row. */
typedef struct SortedValues {
    uint32_t count;
    uint32_t *first; /* for each feature and the end */
    double *values;
    uint32_t *rows;
    uint32_t *features;
} SortedValues;

typedef struct Sorting {
    Listing listing;
    Ordering ordering;
    SortedValues sorted;
} Sorting;

PORTABLE void gather_sorted(const Sorting *sorting, size_t place)
{
    uint32_t item = sorting->ordering.order[place];
    sorting->sorted.values[place] = sorting->listing.values[item] + 0.0;
    sorting->sorted.rows[place] = sorting->listing.rows[item];
    sorting->sorted.features[place] = (uint32_t)sorting->ordering.keys[place];
}

PORTABLE void find_feature(const Sorting *sorting, size_t feature)
{
    sorting->sorted.first[feature] =
        first_key_not_below(sorting->ordering.keys, sorting->sorted.count, feature);
}
