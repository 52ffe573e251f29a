/* The rows of one source, ready on the device. */
#pragma once

#include "gbdt/table.h"

typedef struct Dataset {
    const char *name; /* for messages */
    Input *input;
    Values values;
    Targets targets;
    Groups groups;
    double total_weight;
    double group_weight; /* with each group counted once */
    double largest_weight;
    double mean;
    double variance;
    double log_factorial;  /* the labels' mean; a constant part of Poisson's likelihood */
    double *class_weights; /* on the host: the total for each class */
    Scratch partials;      /* of a metric */
} Dataset;

/* A column of the input, in host memory. */
Value *dataset_read_column(Assignment *assignment, const Dataset *dataset, int column);

/* Checks the labels, weights and groups against the model, and uses up `labels`. */
bool dataset_load_targets(Assignment *assignment, Dataset *dataset, const Model *model,
                          RoleColumns roles, Value *labels);

/* Sets each row's margins to the model's base ones. */
bool dataset_reset_margins(Dataset *dataset, const Model *model);

/* `used` is as for forest_build. */
bool dataset_add_trees(Dataset *dataset, Workspace *host, const Tree *trees, uint32_t tree_count,
                       const UsedFeatures *used, uint32_t feature_count);

/* NaN where the metric is not defined. */
bool dataset_measure(Dataset *dataset, const Model *model, Metric metric, double *value);

/* Fills in the ranking's order, which the caller releases. */
bool dataset_rank(const Dataset *dataset, Ranking *ranking);
