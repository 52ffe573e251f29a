/* The levels of the derived features, for one model. statistics.c explains them. */
#pragma once

#include "gbdt/training/folds.h"

/* How one statistic of the label, for one output, becomes a level. */
typedef struct LevelScale {
    double prior;
    double smoothing; /* the weight of the prior */
    uint32_t bound_count;
    double bounds[MAX_LEVELS - 1];
} LevelScale;

/* Both lists are by derived_place. */
typedef struct Statistics {
    const Units *units;
    const uint8_t *parts; /* on the host, or NULL for all rows */
    Derived *derived;     /* as the model stores them */
    LevelScale *scales;
} Statistics;

/* From all the rows that are not left out. What the model stores is allocated from `memory`. */
bool statistics_open(const Units *units, const uint8_t *parts, Workspace *memory,
                     Statistics *statistics);

/* Writes a booster's levels to the device. It trains on all the parts but one. */
bool statistics_write_levels(const Statistics *statistics, uint8_t held_out, uint64_t seed,
                             uint8_t *levels);
