/* How an exported file describes the model's features. */
#pragma once

#include "gbdt/exchange/json_writer.h"
#include "gbdt/exchange/exchange.h"

#define HEX_DIGITS "0123456789abcdef"

/* One for each feature, or none. */
Names exported_feature_names(Attempt *attempt, const Model *model);

/* Each writes members of the object that is open. */
void export_schema(JsonWriter *writer, const Model *model);
void export_names_and_types(JsonWriter *writer, const Model *model);
void export_categories(JsonWriter *writer, const Model *model);

void warn_of_unnamed_categories(const Model *model, Error *warning);
