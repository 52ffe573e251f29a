#include "postgres.h"

#include <limits.h>
#include <math.h>

#include "miscadmin.h"
#include "pg/arguments/options.h"
#include "pg/bytes.h"
#include "pg/gbdt/options.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#define LARGEST_SETTING 1e30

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

static const struct {
    const char *theirs;
    const char *ours;
} lightgbm_objectives[] = {{"regression", "reg:squarederror"},
                           {"regression_l2", "reg:squarederror"},
                           {"l2", "reg:squarederror"},
                           {"mse", "reg:squarederror"},
                           {"rmse", "reg:squarederror"},
                           {"regression_l1", "reg:absoluteerror"},
                           {"l1", "reg:absoluteerror"},
                           {"mae", "reg:absoluteerror"},
                           {"quantile", "reg:quantileerror"},
                           {"binary", "binary:logistic"},
                           {"cross_entropy", "reg:logistic"},
                           {"multiclass", "multi:softprob"},
                           {"softmax", "multi:softprob"},
                           {"poisson", "count:poisson"},
                           {"gamma", "reg:gamma"},
                           {"tweedie", "reg:tweedie"},
                           {"lambdarank", "rank:ndcg"}};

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

static void refuse_option(const Option *option, const char *reason, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("option \"%s\" cannot be given, since %s", option->key, reason),
            errhint("%s", hint));
}

static void refuse_pairing(const char *what, const char *objective, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s does not suit objective \"%s\"", what, objective), errhint("%s", hint));
}

/* NULL for "auto". */
static const Objective *given_objective(const Option *option)
{
    const char *name = option->json->type == jbvString ? option_text(option, option->json) : "";
    for (size_t i = 0; i < lengthof(lightgbm_objectives); i++)
        if (strcmp(name, lightgbm_objectives[i].theirs) == 0)
            name = lightgbm_objectives[i].ours;
    const Objective *objective = objective_named(name);
    if (strcmp(name, "auto") == 0 || (objective && objective->loss != LOSS_NONE))
        return objective;
    StringInfo known = makeStringInfo();
    for (objective = objectives; objective->name; objective++)
        if (objective->loss != LOSS_NONE)
            appendStringInfo(known, ", \"%s\"", objective->name);
    option_refuse(option, option->json, psprintf("Use one of \"auto\"%s.", known->data));
}

static void read_objective(const Option *options, const Model *draft, TrainParameters *asked)
{
    const Objective *objective = asked->updates             ? draft->objective
                                 : options[OBJECTIVE].given ? given_objective(&options[OBJECTIVE])
                                                            : NULL;
    if (!objective && *draft->group)
        objective = objective_named("rank:ndcg");
    const char *name = objective ? objective->name : "auto";
    Loss loss = objective ? objective->loss : LOSS_NONE;
    bool ranks = objective && objective->task == TASK_RANKING;
    asked->objective = objective ? objective - objectives : CHOSEN_BY_LABEL;
    if (ranks != (*draft->group != '\0'))
        refuse_pairing(ranks ? "training without groups" : "group_column", name,
                       ranks ? "Name each row's query with group_column."
                             : "Groups are for \"rank:ndcg\". To hold out their rows together, "
                               "name the column in the option fold_column instead.");
    if (objective && objective->task != TASK_CLASSIFICATION && asked->label_kind == FIELD_CATEGORY)
        refuse_pairing(
            psprintf("the text label \"%s\"", draft->label), name,
            ranks && !options[OBJECTIVE].given
                ? "group_column is for ranking. To hold out a group's rows together, name the "
                  "column in the option fold_column instead."
                : "Cast it to a number in a view.");

    const struct {
        int option;
        bool suits;
        const char *hint;
    } specific[] = {{QUANTILE_ALPHA, loss == LOSS_QUANTILE, "Use it with \"reg:quantileerror\"."},
                    {TWEEDIE_VARIANCE_POWER, loss == LOSS_TWEEDIE, "Use it with \"reg:tweedie\"."},
                    {PAIRS, ranks, "Use it with group_column."},
                    {NUM_CLASS, !objective || objective->task == TASK_CLASSIFICATION,
                     "Use it with \"multi:softprob\"."}};
    for (size_t i = 0; i < lengthof(specific); i++)
        if (options[specific[i].option].given && !specific[i].suits)
            refuse_pairing(psprintf("option \"%s\"", options[specific[i].option].key), name,
                           specific[i].hint);
    asked->objective_parameter = loss == LOSS_QUANTILE  ? options[QUANTILE_ALPHA].number
                                 : loss == LOSS_TWEEDIE ? options[TWEEDIE_VARIANCE_POWER].number
                                                        : 0;
}

static void read_metrics(const Option *option, TrainParameters *asked)
{
    List *names = option_one_or_several(option);
    if (list_length(names) > MAX_METRICS)
        option_refuse(option, option->json, psprintf("Use at most %d metrics.", MAX_METRICS));
    ListCell *cell;
    foreach (cell, names) {
        JsonbValue *name = lfirst(cell);
        if (name->type == jbvString &&
            metric_parse(option_text(option, name), &asked->metrics[asked->metric_count++]))
            continue;
        StringInfo known = makeStringInfo();
        for (int kind = 0; kind < METRIC_KINDS; kind++)
            appendStringInfo(known, "\"%s\", ", metric_names[kind]);
        option_refuse(option, name,
                      psprintf("Use %sor \"ndcg@k\", or an array of those.", known->data));
    }
}

static void add_constraint(const Option *option, uint32_t column, uint32_t element,
                           JsonbValue *value, StringInfo constraints)
{
    MonotoneConstraint constraint = {
        column, element, (int64_t)option_number(&(Option){option->key, WHOLE(0, -1, 1)}, value)};
    append_bytes(constraints, BYTES_OF(constraint));
}

/* A column's name, or an array's with a subscript. */
static const Field *field_named(const Option *option, const Model *draft, const char *name,
                                uint32_t *element)
{
    const Field *found = NULL;
    for (const Field *field = draft->fields; field < draft->fields + draft->field_count; field++) {
        size_t length = strlen(field->name);
        if (strcmp(field->name, name) == 0) {
            *element = WHOLE_FIELD;
            return field;
        }
        if (!field_is_list(field->kind) || strncmp(field->name, name, length) != 0 ||
            name[length] != '[')
            continue;
        char *end;
        long place = strtol(name + length + 1, &end, 10) - field_subscript(field, field->first);
        if (strcmp(end, "]") == 0 && place >= 0 && place < INT32_MAX) {
            *element = (uint32_t)place;
            found = field;
        }
    }
    if (!found)
        option_refuse(option, option->json, psprintf("\"%s\" is not among the features.", name));
    return found;
}

/* By name, or by position as an array or as "(1,0,-1)". */
static void read_constraints(const Option *option, const Model *draft, StringInfo constraints)
{
    JsonbValue *given = option->json;
    ListCell *cell;
    if (json_is_object(given)) {
        foreach (cell, json_members(given)) {
            JsonMember *member = lfirst(cell);
            uint32_t element;
            const Field *field = field_named(option, draft, member->key, &element);
            add_constraint(option, field - draft->fields, element, &member->value, constraints);
        }
        return;
    }
    List *items = NIL;
    if (given->type != jbvString)
        items = option_items(option, given);
    char *rest = given->type == jbvString ? option_text(option, given) : "";
    for (char *word; (word = strtok_r(rest, "(), ", &rest));) {
        CHECK_FOR_INTERRUPTS();
        if (strcmp(word, "0") != 0 && strcmp(word, "1") != 0 && strcmp(word, "-1") != 0)
            option_refuse(option, given,
                          "Write it like {\"rooms\": 1, \"age\": -1}, or [1, 0, -1].");
        JsonbValue *item = palloc(sizeof *item);
        *item = (JsonbValue){.type = jbvNumeric,
                             .val.numeric = int64_to_numeric(strtol(word, NULL, 10))};
        items = lappend(items, item);
    }
    foreach (cell, items)
        add_constraint(option, BY_POSITION, foreach_current_index(cell), lfirst(cell), constraints);
}

static void read_classes(const Option *options, TrainParameters *asked, StringInfo preamble)
{
    const Option *option = &options[CLASS_WEIGHT];
    List *weights = NIL;
    if (option->given && json_is_object(option->json))
        weights = json_members(option->json);
    else if (option->given && !(asked->balances_classes =
                                    strcmp(option_text(option, option->json), "balanced") == 0))
        option_refuse(option, option->json,
                      "Use \"balanced\", or an object with a weight for each class.");
    asked->balances_classes |= options[IS_UNBALANCE].is_on;
    asked->class_weight_count = list_length(weights);
    ListCell *cell;
    foreach (cell, weights) {
        double weight = option_number(&(Option){option->key, REAL(0, 0, 1e9)},
                                      &((JsonMember *)lfirst(cell))->value);
        append_bytes(preamble, BYTES_OF(weight));
    }
    if ((asked->has_positive_class = options[POSITIVE_CLASS].given))
        append_terminated(preamble,
                          option_text(&options[POSITIVE_CLASS], options[POSITIVE_CLASS].json));
    foreach (cell, weights) {
        CHECK_FOR_INTERRUPTS();
        append_terminated(preamble, ((JsonMember *)lfirst(cell))->key);
    }
}

static void read_numbers(const Option *options, TrainParameters *asked)
{
    asked->method = options[TREE_METHOD].choice;
    asked->compression = !options[COMPRESS_RUNS].given  ? COMPRESS_AUTO
                         : options[COMPRESS_RUNS].is_on ? COMPRESS_ALWAYS
                                                        : COMPRESS_NEVER;
    asked->grows_by_depth = options[GROW_POLICY].choice;
    asked->max_bin = (uint32_t)options[MAX_BIN].number;
    asked->max_cat_to_onehot = (uint32_t)options[MAX_CAT_TO_ONEHOT].number;
    asked->max_cat_threshold = (uint32_t)options[MAX_CAT_THRESHOLD].number;
    asked->paired_ranks = (uint32_t)options[PAIRS].number;
    asked->class_count = (uint32_t)options[NUM_CLASS].number;
    asked->seed = (int64_t)options[SEED].number;
    asked->base_score = options[BASE_SCORE].number;
    asked->scale_pos_weight = options[SCALE_POS_WEIGHT].number;
    for (int i = 0; i < HYPERPARAMETER_COUNT; i++)
        asked->given.all[i] = options[ETA + i].number;
    if (asked->given.max_depth < 1)
        asked->given.max_depth = MAX_TREE_DEPTH;
    if (options[BAGGING_FREQ].number == 0)
        asked->given.subsample = 1;
}

static void read_rounds(const Option *options, bool has_validation, TrainParameters *asked)
{
    const Option *rounds = &options[NUM_ROUND];
    if (rounds->given && asked->trials)
        refuse_option(rounds, "gpu_gbdt_tune chooses the rounds", "Leave the option out.");
    if (rounds->given && asked->rounds && asked->rounds != rounds->number)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("rounds is %u, but an option asks for %.0f", asked->rounds, rounds->number),
                errhint("Leave one of them out."));
    asked->rounds = rounds->given ? (uint32_t)rounds->number : asked->rounds;
    asked->early_stopping_rounds = (uint32_t)options[EARLY_STOPPING_ROUNDS].number;
    if (asked->early_stopping_rounds && asked->rounds && !has_validation)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("option \"early_stopping_rounds\" needs rows to validate on"),
            errhint(asked->folds
                        ? "Leave rounds out, and some rows are held out for it."
                        : "Pass a table or view as the argument validation, or leave rounds out."));
}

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

void training_options_apply(const TrainingOptions *options, const Model *draft, bool has_validation,
                            TrainParameters *asked, StringInfo preamble)
{
    const Option *parsed = options->parsed;
    asked->folds_by_time = options->folds_by_time;
    read_rounds(parsed, has_validation, asked);
    read_numbers(parsed, asked);
    read_objective(parsed, draft, asked);
    if (parsed[EVAL_METRIC].given)
        read_metrics(&parsed[EVAL_METRIC], asked);
    if (parsed[MONOTONE_CONSTRAINTS].given)
        read_constraints(&parsed[MONOTONE_CONSTRAINTS], draft, preamble);
    asked->constraint_count = preamble->len / sizeof(MonotoneConstraint);
    read_classes(parsed, asked, preamble);
}

const char *training_options_with_chosen(const TrainingOptions *options, const char *chosen)
{
    return json_as_text(json_root(json_joined(json_from_text(chosen), options->given)), INT_MAX);
}

bool chosen_options_fix_rounds(const char *chosen)
{
    return parsed_options(json_from_text(chosen))[NUM_ROUND].given;
}
