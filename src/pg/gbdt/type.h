/* Boosted trees as a gbdt_model value. */
#pragma once

#include "gbdt/model/format.h"
#include "pg/models/model_value.h"

/* The model is a copy, in the current memory context. */
Model model_in_utf8(Datum value);
Model model_in_server_encoding(Datum value);

/* The model points into the bytes. */
Model model_from_bytes(Bytes bytes);

/* Validates a model whose text is in UTF-8, and makes a value of it. */
Datum model_value(const Model *model);

/* A feature as users name it: a column, with a subscript if it is an array. */
char *model_feature_name(const Model *model, uint32_t feature);
