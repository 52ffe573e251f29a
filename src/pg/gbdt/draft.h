/* What the backend knows of a model before the engine has seen the rows. */
#pragma once

#include "gbdt/parameters.h"
#include "pg/arguments/arguments.h"

typedef struct Draft {
    Model model;
    InputTable table; /* its free columns are the default features */
    AttrNumber label;
    List *left_out;
} Draft;

/* Chooses the features and the other roles. `set_aside` is a column that is no default feature. */
Draft draft_make(const InputTable *data, const Call *call, AttrNumber set_aside);

/* Tells which columns the trained model uses, and why the others were left out. */
void draft_notice_features(const Draft *draft, const Model *model);

/* Separated by commas, and cut short if they are many. */
char *listed(List *names);
