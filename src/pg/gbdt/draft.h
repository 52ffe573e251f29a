/* Chooses the columns that a model is to learn from. */
#pragma once

#include "pg/gbdt/fields.h"

/* What the backend knows of the model before the engine has seen the rows. */
typedef struct Draft {
    Model model;
    InputTable table; /* `taken` has those that are no default features */
    AttrNumber label;
    List *left_out;
} Draft;

Draft draft_make(const InputTable *data, const Call *call);

/* Tells which columns the trained model uses, and why the others were left out. */
void draft_notice_features(const Draft *draft, const Model *model);
