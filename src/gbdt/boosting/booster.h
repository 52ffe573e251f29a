/* The state of one training job. booster.c explains the method. */
#pragma once

#include "gbdt/binning/classes.h"
#include "gbdt/boosting/grower.h"
#include "gbdt/boosting/margins.h"

typedef struct Booster {
    Assignment *assignment;
    const TrainParameters *asked;
    Workspace *device;
    Workspace *host;
    Monitor *monitor;
    Table *table;
    Model *model;
    Dataset training;
    Dataset validation; /* without an input if there is none */
    Metric metrics[MAX_METRICS];
    Cuts cuts;
    Grower *grower;
    Rules rules; /* those that are the same for every tree */
    GradientPass gradient_pass;
    int g_bits; /* of the largest gradient and Hessian in fixed point */
    int h_bits;
    Scratch leaf_values;
    Scratch pruning;
    Scratch trees;
    size_t model_bytes;
} Booster;

/* Uses up the input. */
bool booster_open(Booster *booster);

bool gradients_open(Booster *booster, const double *class_weights);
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
