/* Dealing rows into parts, so that some can be held out. folds.c explains how. */
#pragma once

#include "engine/threads.h"
#include "gbdt/boosting/training_set.h"

/*
 * The training rows as units, whose rows are never parted: the groups of a ranking, the rows that
 * are equal in fold_column, or else single rows. All of this is on the host.
 */
typedef struct Units {
    const TrainingSet *set;
    uint32_t count;
    uint32_t *rows;  /* by unit, and with folds by time the earliest first; NULL for single rows */
    uint32_t *first; /* for each unit and the end, a place in `rows` */
    double *labels;
    double *weights;     /* NULL if all are 1 */
    double *predictions; /* of a model that is being updated, for each output; or NULL */
} Units;

bool units_open(const TrainingSet *set, Units *units);

static inline Range unit_places(const Units *units, uint32_t unit)
{
    return units->rows ? (Range){units->first[unit], units->first[unit + 1]}
                       : (Range){unit, unit + 1};
}

static inline uint32_t unit_row(const Units *units, size_t place)
{
    return units->rows ? units->rows[place] : (uint32_t)place;
}

/* Some of the rows, as a flag for each that is LEFT_OUT if it is not among them. NULL is all. */
typedef const uint8_t *Subset;

typedef struct SubsetSize {
    uint32_t rows; /* these two count only what has some weight */
    uint32_t units;
    double weight;
} SubsetSize;

SubsetSize subset_size(const Units *units, Subset subset);

/* The units in the order of time if folds are by time, and else shuffled. The caller releases it.
 */
uint32_t *units_in_order(const Units *units, uint64_t seed);

/*
 * Gives each row its part, or LEFT_OUT, in host memory that the caller releases. If the subset has
 * at least as many units as there are parts, none is empty. By time, the parts follow one another.
 * Where only the last parts will be held out, `favors_last` gives them the rows of a rare class
 * first.
 */
uint8_t *deal_parts(const Units *units, Subset subset, uint32_t part_count, bool favors_last,
                    uint64_t seed);
