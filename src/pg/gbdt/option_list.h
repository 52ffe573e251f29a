/* The places of the options of training, for options.c and parameters.c. */
#pragma once

#include "pg/arguments/options.h"

enum {
    /* An update cannot change these. */
    OBJECTIVE,
    BASE_SCORE,
    NUM_CLASS,
    POSITIVE_CLASS,
    QUANTILE_ALPHA,
    TWEEDIE_VARIANCE_POWER,
    /* These hold for one call. */
    NUM_ROUND,
    EARLY_STOPPING_ROUNDS,
    /* An update takes the rest over from the model. The first are in the order of Hyperparameters.
     */
    ETA,
    MAX_DEPTH,
    LEAVES,
    MIN_DATA_IN_LEAF,
    MIN_CHILD_WEIGHT,
    GAMMA,
    LAMBDA,
    ALPHA,
    MAX_DELTA_STEP,
    SUBSAMPLE,
    COLSAMPLE_BYTREE,
    COLSAMPLE_BYLEVEL,
    COLSAMPLE_BYNODE,
    FOLD_COLUMN,
    TIME_COLUMN,
    GROW_POLICY,
    BAGGING_FREQ,
    TREE_METHOD,
    EVAL_METRIC,
    SEED,
    MAX_BIN,
    MAX_CAT_TO_ONEHOT,
    MAX_CAT_THRESHOLD,
    MONOTONE_CONSTRAINTS,
    CLASS_WEIGHT,
    IS_UNBALANCE,
    SCALE_POS_WEIGHT,
    PAIRS,
    COMPRESS_RUNS,
    OPTION_COUNT
};

static inline void refuse_option(const Option *option, const char *reason, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("option \"%s\" cannot be given, since %s", option->key, reason),
            errhint("%s", hint));
}
