/* What both directions know of XGBoost's files. */
#pragma once

#include <math.h>

#include "gbdt/model/model.h"

/* Holds the hexadecimal bytes of the model, without its trees and history. */
#define SCHEMA_ATTRIBUTE "irregpu_schema"

/* Holds, as a JSON list in float8, the first base margin and then every leaf. */
#define EXACT_ATTRIBUTE "irregpu_leaves"

/* The types of a list of integer categories. */
enum { XGBOOST_UINT16_ARRAY = 12, XGBOOST_UINT32_ARRAY = 14, XGBOOST_INT64_ARRAY = 15 };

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

/* Whether a base margin differs from the exact one only as float32 makes it. */
static inline bool is_rounding_of(double margin, double exact)
{
    return isfinite(exact) && fabs(margin - exact) <= 2e-7 * GREATER(fabs(exact), 1);
}
