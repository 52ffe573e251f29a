/* Trains one model, as the mean of some boosters. ensemble.c explains why. */
#pragma once

#include "common/model_stream.h"
#include "gbdt/boosting/booster.h"
#include "gbdt/training/statistics.h"

#define MAX_SETTINGS 5

/* Rounds that were left to us end before the model is unwieldy. */
#define AMPLE_MODEL_BYTES ((size_t)64 << 20)

/* What all the models of one job share. */
typedef struct Trainer {
    TrainingSet set;
    Units units;
    Booster boosters[MAX_MEMBERS];
    uint32_t booster_count;
    double *blends[2];   /* on the device; see Blend */
    Scratch staging;     /* for dataset_restrict */
    double progress[2];  /* the shares of the job at which the next model begins and ends */
    uint64_t tree_count; /* of all that were grown */
} Trainer;

bool trainer_open(Assignment *assignment, Trainer *trainer);

/* The rows of a model, in parts. */
typedef struct Partition {
    const uint8_t *parts; /* on the host; NULL for all rows, with none held out */
    uint32_t part_count;
    bool holds_out; /* each member holds out one of the last parts */
} Partition;

typedef struct Plan {
    Partition partition;
    uint32_t members;
    Hyperparameters settings[MAX_SETTINGS]; /* the members take these in turn */
    uint32_t setting_count;
    uint32_t rounds;
    uint32_t patience; /* rounds without a better score after which it stops; 0 for never */
    double tolerance;  /* a smaller share of the whole gain so far does not count as better */
    bool is_trial;     /* only its score and rounds are wanted */
} Plan;

typedef struct Fit {
    Workspace *memory; /* holds all of this */
    Model model;       /* the training set's, with the new trees after its own */
    uint32_t rounds;   /* of the new trees */
    bool has_split;
    bool fell_back;     /* held-out rows were to choose the rounds, and could not */
    double round_bytes; /* what a round of one member adds to the model */
    double score;       /* the loss on unseen rows, or in tuning the last metric; lower is better */
    double *margins;    /* on the device, or NULL: gets the model's, for all the rows */
} Fit;

/* The caller sets the fit's margins, or leaves them NULL, and closes its memory even on failure. */
bool ensemble_fit(Trainer *trainer, const Plan *plan, Fit *fit);
