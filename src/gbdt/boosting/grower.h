/* The two ways of growing a tree. Both go level by level, and number its nodes breadth first. */
#pragma once

#include "gbdt/binning/cuts.h"
#include "gbdt/boosting/ops.h"

#define MAX_SET_WORDS ((MAX_CATEGORIES + 31) / 32)

/* What a grower is made from. Once made, it does not need the dataset's feature values. */
typedef struct GrowerSetup {
    Assignment *assignment;
    const Table *table;
    const Dataset *dataset;
    const FeatureInfo *feature_info; /* on the device */
    const Cuts *cuts;                /* NULL for exact splits */
    Gradient *gradients;
    uint32_t max_depth;
} GrowerSetup;

/* In host memory, until the next tree is grown. */
typedef struct GrownTree {
    GrownNode *nodes;
    uint32_t count;
} GrownTree;

/* A split as a model stores it, except that the feature is still numbered as in training. */
typedef struct SplitCondition {
    uint32_t feature;
    Threshold threshold;
    uint32_t set[MAX_SET_WORDS];
} SplitCondition;

typedef struct Grower Grower;
struct Grower {
    /* Leaves each row's leaf in place of its gradient. */
    bool (*grow)(Grower *grower, const Rules *rules, const GrownNode *root, GrownTree *tree);
    /* Fills in the condition, whose set must be empty at first. */
    void (*describe)(const Grower *grower, const Split *split, SplitCondition *condition);
};

Grower *histogram_grower(const GrowerSetup *setup, const BinnedMatrix *binned);
Grower *list_grower(const GrowerSetup *setup, Compression compression);
