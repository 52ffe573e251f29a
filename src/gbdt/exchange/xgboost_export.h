/* What the parts of the exporter share. */
#pragma once

#include "gbdt/exchange/xgboost_extras.h"

#define HEX_DIGITS "0123456789abcdef"
#define KEEP_LIGHTGBMS_FILE "Outside the database, use the LightGBM file that it came from."

/* A model that predicts the same if it is given the extra features too. */
const Model *in_xgboost_splits(Attempt *attempt, const Model *model, const Extras *extras);

/* One for each feature, or none. */
Names exported_feature_names(Attempt *attempt, const Model *model);

/* Each writes members of the object that is open. */
void export_schema(JsonWriter *writer, const Model *model);
void export_names_and_types(JsonWriter *writer, const Model *model, Names names);
void export_categories(JsonWriter *writer, const Model *model);

void warn_of_unnamed_categories(const Model *model, Error *warning);
