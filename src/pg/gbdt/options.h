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

/* What an update takes over from its model. */
typedef struct Inheritance {
    const char *options;
    bool has_other_weights;
} Inheritance;

/* `inherited` is NULL for a new model. */
TrainingOptions training_options_parse(NullableDatum argument, const Inheritance *inherited);

/* Checks them against the draft, and fills in the rest of the parameters and the preamble. */
void training_options_apply(const TrainingOptions *options, const Model *draft, bool has_validation,
                            TrainParameters *asked, StringInfo preamble);

/* The engine's choices are JSON. They have the rounds only if held-out rows could not choose those.
 */
bool chosen_options_fix_rounds(const char *chosen);

/* What a model stores: the given options over the chosen ones. */
const char *training_options_with_chosen(const TrainingOptions *options, const char *chosen);
