/* Runs one of the engine's jobs that train: the part that the SQL functions share. */
#pragma once

#include "lib/stringinfo.h"
#include "pg/gbdt/draft.h"
#include "pg/gbdt/options.h"
#include "pg/job/job.h"

typedef struct TrainingJob {
    const Call *call;
    const char *function;
    TrainParameters asked; /* the caller sets the trials, the folds, and whether it updates */
    TrainingOptions options;
    InputTable data;
    Draft draft;
} TrainingJob;

/* These read the call's arguments, for a new model or for one that is to be updated. */
void training_job_begin(TrainingJob *job);
void training_job_resume(TrainingJob *job, Model model);

Bytes training_job_run(TrainingJob *job, AlgorithmId algorithm);
