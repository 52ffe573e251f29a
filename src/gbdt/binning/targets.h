/* What a dataset holds beside its features, on either device. */
#pragma once

#include "common/portable.h"

/*
 * The rows' labels and weights, and the margins that boosting keeps for them. A class is stored as
 * its number, and a relevance r as its gain, 2^r - 1.
 */
typedef struct Targets {
    uint32_t rows;
    uint32_t output_count;
    const double *labels;
    const double *weights; /* NULL if all are 1 */
    double *margins;       /* all rows of one output, then those of the next */
} Targets;

PORTABLE double weight_of(const Targets *targets, size_t row)
{
    return targets->weights ? targets->weights[row] : 1;
}

/* For ranking: the rows of one group, such as one query's results, are compared with each other. */
typedef struct Groups {
    uint32_t count;
    const uint32_t *of_row;
    const uint32_t *first;       /* for each group and the end, a place in either order */
    const uint32_t *ideal_order; /* rows by group, the most relevant first */
    const double *discounts;     /* for each rank */
} Groups;

/* Rows are dealt into numbered parts, so that some can be held out. These two are no such part. */
#define LEFT_OUT UINT8_MAX
#define NONE_HELD_OUT (UINT8_MAX - 1)

/* The rows that are not left out, but for one part. */
typedef struct Selection {
    const uint8_t *parts; /* NULL for all rows */
    uint8_t but;
} Selection;

PORTABLE bool is_selected(Selection selection, size_t row)
{
    return !selection.parts ||
           ((selection.parts[row] != LEFT_OUT) & (selection.parts[row] != selection.but));
}
