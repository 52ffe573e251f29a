/* The two ways of growing a tree. Both go level by level, and number its nodes breadth first. */
#pragma once

#include "gbdt/binning/bins.h"
#include "gbdt/boosting/ops.h"

#define MAX_SET_WORDS ((MAX_CATEGORIES + 31) / 32)

/* What a grower is made from. It needs none of the rows' values afterwards. */
typedef struct Soil {
    Assignment *assignment;
    const Table *table;
    const Dataset *dataset;
    const Trait *traits; /* on the device */
    const Cuts *cuts;    /* NULL for exact splits */
    Gradient *gradients;
    uint32_t max_depth;
} Soil;

/* In host memory, until the next tree is grown. */
typedef struct GrownTree {
    GrownNode *nodes;
    uint32_t count;
} GrownTree;

/* A split in a model's terms, but for the feature's number. */
typedef struct Question {
    uint32_t feature;
    Threshold threshold;
    uint32_t set[MAX_SET_WORDS];
} Question;

typedef struct Grower Grower;
struct Grower {
    /* Leaves each row's leaf in place of its gradient. */
    bool (*grow)(Grower *grower, const Rules *rules, const GrownNode *root, GrownTree *tree);
    /* The question is all zeros at first. */
    void (*describe)(const Grower *grower, const Split *split, Question *question);
};

Grower *histogram_grower(const Soil *soil, const BinnedMatrix *binned);
Grower *list_grower(const Soil *soil, Compression compression);
