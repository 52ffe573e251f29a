/* Models from XGBoost's and LightGBM's files, and to XGBoost's. All text is UTF-8. */
#pragma once

#include "gbdt/model/model.h"

/* The messages of an import or an export. One that does not apply has an empty code. */
typedef struct Diagnostics {
    Error error;
    Error warning;
    Error notice;
    const char *notice_detail; /* NULL unless it may be too long for an Error */
} Diagnostics;

/* The columns that the caller names for a file's features. */
typedef struct ChosenColumns {
    Names features;
    const char *index; /* this and `value` are both NULL, or neither is */
    const char *value;
} ChosenColumns;

/* These two trust nothing, but leave the encoding of the model's strings unchecked. */
bool model_import(const char *bytes, size_t length, Names features, const Arena *arena,
                  Model *model, Diagnostics *diagnostics);
bool xgboost_import(const char *json, const ChosenColumns *columns, const Arena *arena,
                    Model *model, Diagnostics *diagnostics);

/* NULL on failure. */
char *xgboost_export(const Model *model, const Arena *arena, Diagnostics *diagnostics);

static inline bool model_is_imported(const Model *model)
{
    return strcmp(model->method, "xgboost") == 0 || strcmp(model->method, "lightgbm") == 0;
}

static inline size_t unpadded_length(const char *category)
{
    size_t length = strlen(category);
    while (length > 0 && category[length - 1] == ' ')
        length--;
    return length;
}
