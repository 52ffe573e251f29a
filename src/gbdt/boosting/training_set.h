/* A table that has been read and binned, on which any number of models can be trained. */
#pragma once

#include "gbdt/binning/classes.h"
#include "gbdt/boosting/grower.h"
#include "gbdt/boosting/margins.h"

typedef struct TrainingSet {
    Assignment *assignment;
    const TrainParameters *asked;
    Workspace *device;
    Workspace *host;
    Monitor *monitor;
    Table *table;
    Model *model;       /* it has trees only if it is being updated */
    Dataset training;   /* its margins are that model's */
    Dataset validation; /* likewise; without an input if there is none */
    Value *fold_keys;   /* on the host, if there is a fold_column */
    Metric metrics[MAX_METRICS];
    Names metric_names;
    double *class_weights; /* on the host; NULL if all classes count alike */
    double row_values;     /* how many features a row has, on average */
    Features features;
    Cuts cuts;
    Grower *grower;
    Rules rules; /* those that are the same for every model */
} TrainingSet;

/* Uses up the input. */
bool training_set_open(Assignment *assignment, TrainingSet *set);
