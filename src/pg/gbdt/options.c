/*
 * Reads the options of training, under XGBoost's names or LightGBM's, and joins them with those
 * that an update takes over from its model. parameters.c turns them into what the engine is told.
 */
#include "postgres.h"

#include <limits.h>
#include <math.h>

#include "pg/gbdt/option_list.h"
#include "pg/gbdt/options.h"
#include "utils/builtins.h"

#define LARGEST_SETTING 1e30

#define ALIASES(...) .aliases = NAMES(__VA_ARGS__)

/* The engine has the defaults of the hyperparameters. */
#define SIZE REAL(NAN, 0, LARGEST_SETTING)
#define SHARE REAL(NAN, 0, 1), .excludes_least = true

static const char *const methods[] = {
    [TREE_AUTO] = "auto", [TREE_EXACT] = "exact", [TREE_HIST] = "hist", NULL};
static const char *const policies[] = {"lossguide", "depthwise", NULL};

static const Option default_options[OPTION_COUNT] = {
    [OBJECTIVE] = {"objective", OPTION_JSON, .json = NULL},
    [TREE_METHOD] = {"tree_method", CHOICE(methods)},
    [NUM_ROUND] = {"num_boost_round", WHOLE(0, 1, MAX_ROUNDS),
                   ALIASES("n_estimators", "num_round", "num_iterations", "num_rounds",
                           "num_trees")},
    [EARLY_STOPPING_ROUNDS] = {"early_stopping_rounds", WHOLE(0, 0, MAX_ROUNDS),
                               ALIASES("early_stopping_round", "early_stopping")},
    [FOLD_COLUMN] = {"fold_column", OPTION_JSON, .json = NULL},
    [TIME_COLUMN] = {"time_column", OPTION_JSON, .json = NULL},
    [EVAL_METRIC] = {"eval_metric", OPTION_JSON, ALIASES("metric", "metrics")},
    [ETA] = {"eta", REAL(NAN, 0, 10), .excludes_least = true,
             ALIASES("learning_rate", "shrinkage_rate")},
    [MAX_DEPTH] = {"max_depth", WHOLE(NAN, -1, MAX_TREE_DEPTH)},
    [LEAVES] = {"max_leaves", WHOLE(NAN, 0, MAX_LEAVES), ALIASES("num_leaves", "max_leaf_nodes")},
    [GROW_POLICY] = {"grow_policy", CHOICE(policies)},
    [MIN_DATA_IN_LEAF] = {"min_data_in_leaf", WHOLE(NAN, 0, MAX_DATA_IN_LEAF),
                          ALIASES("min_child_samples", "min_samples_leaf", "min_data")},
    [MIN_CHILD_WEIGHT] = {"min_child_weight", SIZE,
                          ALIASES("min_sum_hessian_in_leaf", "min_sum_hessian")},
    [GAMMA] = {"gamma", SIZE, ALIASES("min_split_loss", "min_gain_to_split", "min_split_gain")},
    [LAMBDA] = {"lambda", SIZE, ALIASES("reg_lambda", "lambda_l2")},
    [ALPHA] = {"alpha", SIZE, ALIASES("reg_alpha", "lambda_l1")},
    [MAX_DELTA_STEP] = {"max_delta_step", SIZE},
    [SUBSAMPLE] = {"subsample", SHARE, ALIASES("bagging_fraction")},
    [BAGGING_FREQ] = {"bagging_freq", WHOLE(1, 0, INT32_MAX), ALIASES("subsample_freq")},
    [COLSAMPLE_BYTREE] = {"colsample_bytree", SHARE, ALIASES("feature_fraction")},
    [COLSAMPLE_BYLEVEL] = {"colsample_bylevel", SHARE},
    [COLSAMPLE_BYNODE] = {"colsample_bynode", SHARE, ALIASES("feature_fraction_bynode")},
    [SEED] = {"seed", RANDOM_SEED, ALIASES("random_state", "random_seed")},
    [MAX_BIN] = {"max_bin", WHOLE(0, 2, MAX_BINS)},
    [MAX_CAT_TO_ONEHOT] = {"max_cat_to_onehot", WHOLE(4, 1, INT32_MAX)},
    [MAX_CAT_THRESHOLD] = {"max_cat_threshold", WHOLE(64, 1, INT32_MAX)},
    [MONOTONE_CONSTRAINTS] = {"monotone_constraints", OPTION_JSON, .json = NULL},
    [BASE_SCORE] = {"base_score", REAL(NAN, -LARGEST_SETTING, LARGEST_SETTING)},
    [NUM_CLASS] = {"num_class", WHOLE(0, 2, MAX_CLASSES), ALIASES("num_classes")},
    [POSITIVE_CLASS] = {"positive_class", OPTION_JSON, .json = NULL},
    [CLASS_WEIGHT] = {"class_weight", OPTION_JSON, .json = NULL},
    [IS_UNBALANCE] = {"is_unbalance", SWITCH(false)},
    [SCALE_POS_WEIGHT] = {"scale_pos_weight", REAL(1, 0, 1e9), .excludes_least = true},
    [QUANTILE_ALPHA] = {"quantile_alpha", REAL(0.5, 0, 1), .excludes_least = true,
                        .excludes_most = true},
    [TWEEDIE_VARIANCE_POWER] = {"tweedie_variance_power", REAL(1.5, 1, 2), .excludes_least = true,
                                .excludes_most = true},
    [PAIRS] = {"lambdarank_num_pair_per_sample", WHOLE(32, 1, 1000),
               ALIASES("lambdarank_truncation_level")},
    [COMPRESS_RUNS] = {"compress_runs", SWITCH(false)},
};

/* XGBoost's and LightGBM's parameters that we lack. Suggesting the nearest of our names would
 * mislead. */
static const OptionHint option_hints[] = {
    {"booster", "Leave it out: the booster is always gbtree."},
    {"device", "Leave it out, and use the setting irregpu.device."},
    {"enable_categorical", "Leave it out: text and enum columns are always categories."},
    {"boosting", "Leave it out: the booster is always gbdt."},
    {"boosting_type", "Leave it out: the booster is always gbdt."},
    {"categorical_feature", "Leave it out: text and enum columns are always categories."},
    {"missing", "Turn that value into NULL in a view, with nullif."},
    {"n_jobs", "Leave it out, and use the setting irregpu.threads."},
    {"nthread", "Leave it out, and use the setting irregpu.threads."},
    {"num_threads", "Leave it out, and use the setting irregpu.threads."},
    {"verbose", "Leave it out. gpu_gbdt_history(model) has each round's metrics."},
    {"verbosity", "Leave it out. gpu_gbdt_history(model) has each round's metrics."},
    {0}};

static Jsonb *json_from_text(const char *text)
{
    return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
}

static Jsonb *json_joined(Jsonb *first, Jsonb *second)
{
    return DatumGetJsonbP(
        DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(first), JsonbPGetDatum(second)));
}

static Option *parsed_options(Jsonb *json)
{
    Option *options =
        memcpy(palloc(sizeof default_options), default_options, sizeof default_options);
    options_parse((NullableDatum){JsonbPGetDatum(json), .isnull = false}, options, OPTION_COUNT,
                  option_hints);
    return options;
}

static Jsonb *without_key(Jsonb *object, const char *key)
{
    return DatumGetJsonbP(
        DirectFunctionCall2(jsonb_delete, JsonbPGetDatum(object), CStringGetTextDatum(key)));
}

/* To LightGBM's quantile objective, alpha is the quantile and not L1. */
static Jsonb *with_quantile_renamed(Jsonb *given, const Option *options)
{
    const Option *objective = &options[OBJECTIVE];
    if (!objective->given || strcmp(option_text(objective, objective->json), "quantile") != 0 ||
        options[QUANTILE_ALPHA].given ||
        !getKeyJsonValueFromContainer(&given->root, "alpha", strlen("alpha"), NULL))
        return given;
    return json_joined(without_key(given, "alpha"),
                       json_from_text(psprintf("{\"quantile_alpha\": %s}",
                                               spell_real(options[ALPHA].number).text)));
}

/* Whether what the call gives, under any name, takes the place of an option of the model. */
static bool is_superseded(const Option *options, int place, bool has_other_weights)
{
    switch (place) {
    case MAX_DEPTH:
        return options[place].given || options[LEAVES].given;
    case FOLD_COLUMN:
    case TIME_COLUMN:
        return options[FOLD_COLUMN].given || options[TIME_COLUMN].given;
    case MIN_CHILD_WEIGHT:
    case GAMMA:
    case LAMBDA:
    case ALPHA: /* these are on the scale of the weights */
        return options[place].given || has_other_weights;
    default:
        return place < ETA || options[place].given;
    }
}

/* A model's options shape its further trees too. */
static Jsonb *with_inherited(Jsonb *given, Option *options, const Inheritance *inherited)
{
    for (const Option *option = options; option < options + NUM_ROUND; option++)
        if (option->given)
            refuse_option(option, "an update keeps the model's objective, classes and base score",
                          "Leave the option out, or train a new model.");
    Jsonb *kept = json_from_text(*inherited->options ? inherited->options : "{}");
    if (!JB_ROOT_IS_OBJECT(kept))
        return given;
    JsonbParseState *object = NULL;
    pushJsonbValue(&object, WJB_BEGIN_OBJECT, NULL);
    ListCell *cell;
    foreach (cell, json_members(json_root(kept))) {
        JsonMember *member = lfirst(cell);
        const Option *option = option_named(member->key, options, OPTION_COUNT);
        if (!option ||
            is_superseded(options, (int)(option - options), inherited->has_other_weights))
            continue;
        pushJsonbValue(
            &object, WJB_KEY,
            &(JsonbValue){jbvString, .val.string = {(int)strlen(member->key), member->key}});
        pushJsonbValue(&object, WJB_VALUE, &member->value);
    }
    return json_joined(JsonbValueToJsonb(pushJsonbValue(&object, WJB_END_OBJECT, NULL)), given);
}

TrainingOptions training_options_parse(NullableDatum argument, const Inheritance *inherited)
{
    Jsonb *given = argument.isnull ? json_from_text("{}") : DatumGetJsonbP(argument.value);
    Option *options = parsed_options(given);
    Jsonb *all = inherited ? with_inherited(given, options, inherited)
                           : with_quantile_renamed(given, options);
    options = all == given ? options : parsed_options(all);
    bool by_time = options[TIME_COLUMN].given;
    if (by_time && options[FOLD_COLUMN].given)
        refuse_option(&options[FOLD_COLUMN], "rows are held out by time_column",
                      "Leave one of them out.");
    const Option *column = &options[by_time ? TIME_COLUMN : FOLD_COLUMN];
    const char *name = column->given ? option_text(column, column->json) : "";
    return (TrainingOptions){all, options, *name ? name : NULL, by_time && *name};
}

const char *training_options_with_chosen(const TrainingOptions *options, const char *chosen)
{
    return json_as_text(json_root(json_joined(json_from_text(chosen), options->given)), INT_MAX);
}

bool chosen_options_fix_rounds(const char *chosen)
{
    return parsed_options(json_from_text(chosen))[NUM_ROUND].given;
}
