/* The features that trees may split on: the table's own, and then those derived from them. */
#pragma once

#include "gbdt/binning/dataset.h"

/* A category may take up to sixteen columns of bins. With more values, only statistics stand for
 * it. */
#define MAX_SET_CATEGORIES (16 * COLUMN_BINS)

/* What the level of a derived feature tells. The first three are as in DerivedKind. */
typedef enum Statistic {
    HOUR_OF_TIME,
    WEEKDAY_OF_TIME,
    MONTH_OF_TIME,
    MEAN_LABEL,
    FREQUENCY
} Statistic;

typedef struct DerivedFeature {
    Statistic statistic;
    uint32_t code_count;   /* of a category: one for each value, and one for a missing value */
    const uint32_t *codes; /* for each row; see CodeCopy */
    uint32_t first_place;
} DerivedFeature;

/* All but `on_device` is in host memory. */
typedef struct Features {
    uint32_t count;
    uint32_t own_count;
    uint32_t level_outputs; /* how many outputs have levels of their own: one or all */
    uint32_t places;        /* see derived_place */
    FeatureInfo *info;
    const FeatureInfo *on_device;
    DerivedFeature *derived;
    uint32_t *level_counts; /* for each derived one, how many levels it may have */
} Features;

static inline uint32_t derived_count(const Features *features)
{
    return features->count - features->own_count;
}

/* In a model, a statistic of the label is there for each output, and any other feature once. */
static inline uint32_t derived_place(const Features *features, uint32_t number, uint32_t output)
{
    const DerivedFeature *derived = &features->derived[number];
    return derived->first_place + (derived->statistic == MEAN_LABEL ? output : 0);
}

/* Lists the table's own features. The caller may then give them their monotone directions. */
bool features_open(Workspace *host, const Table *table, Features *features);

/*
 * Adds the derived features, and uploads them all. Unless it `adds_all`, that is only for the
 * columns whose categories are too rare or too many to be split into sets.
 */
bool features_derive(Assignment *assignment, const Table *table, const Dataset *dataset,
                     bool adds_all, Features *features);
