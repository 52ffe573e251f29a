/* What the jobs that apply a model to a table share. */
#pragma once

#include "gbdt/jobs/accept.h"

/* Opens the model, and leaves its Table in the assignment. */
bool unpack_for_model(Assignment *assignment, uint64_t *rows);

#define APPLYING                                                                                   \
    .inputs = {[GBDT_ROWS] = {"data", DEVICE_ROWS, .max_rows = MAX_TRAINING_ROWS},                 \
               [GBDT_MODEL] = {"model", .form = ONE_VALUE}},                                       \
    .estimate = unpack_for_model
