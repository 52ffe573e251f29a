/* XGBoost's JSON model files, in both directions. All text is UTF-8. */
#pragma once

#include <math.h>

#include "gbdt/model/model.h"

#define MAX_CATEGORY_CODE ((1 << 24) - 1) /* XGBoost keeps codes in float32 */
#define MAX_CATEGORY_SET_BYTES ((size_t)256 << 20)
#define MAX_NAMED_FEATURES 100000

/* Holds the hexadecimal bytes of the model, without its trees and history. */
#define SCHEMA_ATTRIBUTE "irregpu_schema"

/* The messages of an import or an export. One that does not apply has an empty code. */
typedef struct Diagnostics {
    Error error;
    Error warning;
    Error category_warning;
    Error notice;
} Diagnostics;

/* The columns that the caller names for a file's features. */
typedef struct ChosenColumns {
    Names features;
    const char *index; /* this and `value` are both NULL, or neither is */
    const char *value;
} ChosenColumns;

/* Trusts nothing, but leaves the encoding of the model's strings unchecked. */
bool xgboost_import(const char *json, const ChosenColumns *columns, const Arena *arena,
                    Model *model, Diagnostics *diagnostics);

/* NULL on failure. */
char *xgboost_export(const Model *model, const Arena *arena, Diagnostics *diagnostics);

/* In float32, as XGBoost does it: near a probability of 1 its rounding shows in predictions. */
static inline double margin_of_base_score(Link link, float score)
{
    if (link == LINK_IDENTITY || link == LINK_SOFTMAX)
        return score;
    float operand = link == LINK_LOGIT ? 1 / score - 1 : score;
    if (!(operand > 0 && operand < INFINITY))
        return NAN;
    return link == LINK_LOGIT ? 0 - repeatable_log(operand) : repeatable_log(operand);
}
