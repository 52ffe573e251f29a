/* The features, labels, weights and groups of one set of rows, on the device. */
#pragma once

#include "gbdt/binning/table.h"
#include "gbdt/binning/targets.h"
#include "gbdt/parameters.h"

typedef struct Dataset {
    const char *name; /* for messages */
    Input *input;
    bool needs_every_row; /* so one of a class that the model lacks is an error */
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

/* The rows whose part is from `first` to `last`, perhaps weighted by their class. */
typedef struct Restriction {
    const uint8_t *parts; /* on the host; NULL for all rows */
    uint32_t first;
    uint32_t last;
    const double *class_weights; /* on the host, or NULL */
} Restriction;

/*
 * Turns a copy of a dataset into one in which only those rows have any weight. `staging` is host
 * memory that the caller keeps between calls, since fresh pages would take most of the time.
 */
bool dataset_restrict(Assignment *assignment, const Model *model, Restriction kept,
                      Scratch *staging, Dataset *dataset);
void dataset_release_restricted(Assignment *assignment, const Dataset *dataset);
