/* The options of training. */
#pragma once

#include "gbdt/parameters.h"
#include "lib/stringinfo.h"
#include "pg/arguments/options.h"

typedef struct TrainingOptions {
    Jsonb *given; /* with those that an update takes over */
    Option *parsed;
    const char *fold_column; /* of that option or of time_column, or NULL */
    bool folds_by_time;
} TrainingOptions;

/* `inherited` is the options of a model that is to be updated, or NULL. */
TrainingOptions training_options_parse(NullableDatum argument, const char *inherited);

/* Checks them against the draft, and fills in the rest of the parameters and the preamble. */
void training_options_apply(const TrainingOptions *options, const Model *draft, bool has_validation,
                            TrainParameters *asked, StringInfo preamble);

/* What a model stores: the given options, and those that the engine chose. Both are JSON. */
const char *training_options_with_chosen(const TrainingOptions *options, const char *chosen);
