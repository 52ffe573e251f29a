/* The two ways of growing a tree. Both go level by level, and number its nodes breadth first. */
#pragma once

#include "gbdt/binning/cuts.h"
#include "gbdt/boosting/leaf_limit.h"
#include "gbdt/boosting/ops.h"

#define MAX_SET_WORDS ((MAX_SET_CATEGORIES + 31) / 32)

/* What a grower is made from. Once made, it does not need the dataset's feature values. */
typedef struct GrowerSetup {
    Assignment *assignment;
    const Features *features;
    const Dataset *dataset;
    const Cuts *cuts; /* NULL for exact splits */
} GrowerSetup;

/* A split as a model stores it, except that the feature is still numbered as in training. */
typedef struct SplitCondition {
    uint32_t feature;
    Threshold threshold;
    uint32_t set[MAX_SET_WORDS];
} SplitCondition;

typedef struct Grower Grower;
struct Grower {
    /* Leaves each row's leaf in place of its gradient. */
    bool (*grow)(Grower *grower, const Rules *rules, Gradient *gradients, const GrownNode *root,
                 GrownTree *tree);
    /* Fills in the condition, whose set must be empty at first. */
    void (*describe)(const Grower *grower, const Split *split, SplitCondition *condition);
    /* Gives the derived features their values: on the device, all rows of one and then the next. */
    bool (*set_levels)(Grower *grower, const uint8_t *levels);
    /* Another, which can grow at the same time and with other levels. */
    Grower *(*fork)(const Grower *grower);
};

/* A split on a derived feature, with so many of its levels on the left. */
static inline Threshold level_threshold(uint32_t levels)
{
    return (Threshold){NODE_LEVEL, levels};
}

Grower *histogram_grower(const GrowerSetup *setup, const BinnedMatrix *binned);
Grower *list_grower(const GrowerSetup *setup, Compression compression);
