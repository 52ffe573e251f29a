/* One sequence of boosted trees on a training set. booster.c explains the method. */
#pragma once

#include "gbdt/boosting/training_set.h"

/* What a booster is to do for one model. */
typedef struct BoosterTask {
    Hyperparameters settings;
    Selection rows;
    uint32_t member;  /* its place in the ensemble */
    uint32_t members; /* the leaves that it stores are divided by this */
    uint64_t seed;
    uint32_t first_derived; /* in the model's list */
    Workspace *tree_memory;
} BoosterTask;

/* Its memory serves one task after another. */
typedef struct Booster {
    const TrainingSet *set;
    Grower *grower;
    Dataset own;     /* the training rows, with its own margins */
    uint8_t *levels; /* on the device: for each output that has its own, as a grower takes them */
    BoosterTask task;
    Rules rules; /* those that are the same for every tree */
    GradientPass gradient_pass;
    int g_bits; /* of the largest gradient and Hessian in fixed point */
    int h_bits;
    uint32_t round;
    size_t model_bytes;
    Scratch leaf_values;
    Scratch pruning;
} Booster;

/* The first of a set's boosters takes its grower, and the others fork that. */
bool booster_open(Booster *booster, const TrainingSet *set, bool is_first);
void booster_begin(Booster *booster, const BoosterTask *task);

/* Grows a tree for each output. The margins and the levels must have been set. */
bool booster_run_round(Booster *booster, Tree *trees);

/* For the whole ensemble, whose rows are given. It may change the booster's margins. */
bool choose_base_margins(Booster *booster, const Dataset *rows, double *margins);

bool gradients_open(Booster *booster);
void gradients_begin_task(Booster *booster);
bool gradients_begin_round(Booster *booster);

/*
 * Computes the gradients for a random share of the rows. Sets the rules' fixed-point units, and
 * gives the sum over all rows.
 */
bool gradients_take(Booster *booster, uint32_t output, double share, Rules *rules, Sum *total);

/* The objective's quantile of each leaf's residuals. See Quantiles for `pruned_to`. */
bool residual_quantiles(Booster *booster, const uint32_t *pruned_to, uint32_t node_count,
                        double *quantiles);

static inline bool fits_quantiles(const Model *model)
{
    return model->objective->loss == LOSS_ABSOLUTE || model->objective->loss == LOSS_QUANTILE;
}

/* Prunes a grown tree, gives its leaves their values, and adds those to the training margins. */
bool finish_tree(Booster *booster, const Rules *rules, GrownTree grown, Tree *tree);
