/* What a dataset holds beside its features, on either device. */
#pragma once

#include "common/portable.h"

/* Rows' labels and margins, on the device. A class is its number, and a relevance its gain. */
typedef struct Targets {
    uint32_t rows;
    uint32_t output_count;
    const double *labels;
    const double *weights; /* NULL if all are 1 */
    double *margins;       /* an output after another */
} Targets;

PORTABLE double weight_of(const Targets *targets, size_t row)
{
    return targets->weights ? targets->weights[row] : 1;
}

typedef struct Groups {
    uint32_t count;
    const uint32_t *of_row;
    const uint32_t *first;       /* for each group and the end, a place in either order */
    const uint32_t *ideal_order; /* rows by group, the most relevant first */
    const double *discounts;     /* for each rank */
} Groups;
