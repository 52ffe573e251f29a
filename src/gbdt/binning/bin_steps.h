/* A table in which each value is one byte, the number of its bin. */
#pragma once

#include "gbdt/binning/value_steps.h"

/* A byte is a bin from 1 up, or 0 for a missing value. */
#define COLUMN_BINS 255
#define COLUMN_CUTS (COLUMN_BINS - 1)
#define COLUMNS_PER_BLOCK 32

/*
 * A feature with more bins than a byte holds takes several columns. A category is present in one of
 * them, and missing from the others. A number is present in all: each column has its own share of
 * the cuts, and its first and last bins take the values that lie beyond them.
 */
typedef struct BinColumn {
    uint32_t feature;
    uint32_t first_slot; /* in a node's histogram, which has a slot for each value of the byte */
    uint32_t bin_count;
} BinColumn;

/* Histograms read whole rows and partitions one column, so the table is kept both ways. */
typedef struct Bins {
    uint32_t rows;
    uint32_t column_count;
    uint32_t row_bytes;
    size_t slot_count;
    const BinColumn *columns;
    uint8_t *by_row;
    uint8_t *by_column; /* NULL if `by_row` fits a GPU's cache */
} Bins;

typedef struct ColumnBytes {
    const uint8_t *first;
    size_t stride;
} ColumnBytes;

PORTABLE ColumnBytes column_bytes(const Bins *bins, size_t column)
{
    ColumnBytes apart = {bins->by_row + column, bins->row_bytes};
    ColumnBytes together = {bins->by_column ? bins->by_column + column * bins->rows : NULL, 1};
    return bins->by_column ? together : apart;
}

typedef struct Binning {
    Values source;
    Bounds bounds;
    const FeatureInfo *feature_info;
    const uint32_t *first_column; /* for each feature and the end */
    Bins bins;
} Binning;

PORTABLE void put_bin(const Bins *bins, size_t row, size_t column, uint32_t bin)
{
    bins->by_row[row * bins->row_bytes + column] = bin + 1;
    if (bins->by_column)
        bins->by_column[column * bins->rows + row] = bin + 1;
}

PORTABLE void bin_values(const Binning *binning, size_t row, uint32_t feature, const double *values,
                         int count)
{
    uint32_t first = binning->first_column[feature];
    if (binning->feature_info[feature].is_category) {
        for (int i = 0; i < count; i++)
            if (!isnan(values[i]) && binning->feature_info[feature].category_count)
                put_bin(&binning->bins, row + i, first + (uint32_t)values[i] / COLUMN_BINS,
                        (uint32_t)values[i] % COLUMN_BINS);
        return;
    }
    uint32_t bins[VALUES_AT_ONCE];
    find_bins(&binning->bounds, feature, values, count, bins);
    for (uint32_t column = first, end = binning->first_column[feature + 1]; column < end; column++)
        for (int i = 0; i < count; i++) {
            uint32_t bin = LESSER(bins[i], COLUMN_CUTS);
            if (!isnan(values[i]))
                put_bin(&binning->bins, row + i, column, bin);
            bins[i] -= bin;
        }
}

/* The derived features are the last columns, and their levels are their bins. */
typedef struct LevelBinning {
    Bins bins;
    uint32_t count;
    const uint8_t *levels; /* all rows of one, then those of the next */
} LevelBinning;

PORTABLE void bin_levels(const LevelBinning *binning, size_t row)
{
    const Bins *bins = &binning->bins;
    for (size_t i = 0; i < binning->count; i++)
        put_bin(bins, row, bins->column_count - binning->count + i,
                binning->levels[i * bins->rows + row]);
}
