/* The features that an exported file has after those of the model's columns. */
#pragma once

#include "gbdt/exchange/exchange.h"
#include "gbdt/exchange/json.h"
#include "gbdt/exchange/json_writer.h"
#include "gbdt/exchange/nodes.h"
#include "gbdt/exchange/xgboost.h"

#define EXTRAS_ATTRIBUTE "irregpu_extra_features"

/* The parts of a time have their DerivedKind. */
typedef enum ExtraKind {
    EXTRA_HOUR = DERIVED_HOUR,
    EXTRA_WEEKDAY = DERIVED_WEEKDAY,
    EXTRA_MONTH = DERIVED_MONTH,
    EXTRA_BIN,
    EXTRA_KINDS
} ExtraKind;

typedef struct Extra {
    uint32_t source;
    ExtraKind kind;
    double *cuts; /* of a bin, ascending */
    uint32_t cut_count;
} Extra;

typedef struct Extras {
    Extra *items;
    uint32_t count;
    uint32_t first; /* the number of features before them */
} Extras;

/* Those that the model's splits need, by source and then kind. */
Extras extras_of_model(Attempt *attempt, const Model *model);

/* If the split needs an extra feature, moves it to that. */
void extras_move_split(const Extras *extras, const Model *model, TreeNode *node);

/* Appends theirs to the names of the other features, if those have any. */
Names extras_add_names(Attempt *attempt, const Extras *extras, Names names);

void extras_write(JsonWriter *writer, const Extras *extras);
void extras_describe(Attempt *attempt, const Extras *extras, const Model *model, Names names,
                     Diagnostics *diagnostics);

/* The attribute may be absent. Returns false if it does not suit the schema. */
bool extras_read(Attempt *attempt, Json attribute, const Model *schema, Extras *extras);

/* Folding moves an imported model's splits back to their sources. */
bool extras_can_fold(const Extras *extras, const Model *model);
void extras_fold(Attempt *attempt, const Extras *extras, Model *model);
