#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "pg/arguments/options.h"
#include "pg/bytes.h"
#include "pg/gbdt/options.h"
#include "utils/numeric.h"

#define LARGEST_SETTING 1e30
#define POISSON_MAX_DELTA_STEP 0.7
#define DEFAULT_ROUNDS 100
#define MAX_OBJECTIVES 32

enum {
    OBJECTIVE,
    TREE_METHOD,
    NUM_ROUND,
    EARLY_STOPPING_ROUNDS,
    EVAL_METRIC,
    ETA, /* from here on, as in Hyperparameters */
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
    SEED,
    MAX_BIN,
    MAX_CAT_TO_ONEHOT,
    MAX_CAT_THRESHOLD,
    MONOTONE_CONSTRAINTS,
    BASE_SCORE,
    NUM_CLASS,
    POSITIVE_CLASS,
    CLASS_WEIGHT,
    SCALE_POS_WEIGHT,
    QUANTILE_ALPHA,
    TWEEDIE_VARIANCE_POWER,
    PAIRS,
    COMPRESS_RUNS,
    OPTION_COUNT
};

#define ALIASES(...) .aliases = NAMES(__VA_ARGS__)
#define SHARE REAL(1, 0, 1), .excludes_least = true

static const char *const methods[] = {
    [TREE_AUTO] = "auto", [TREE_EXACT] = "exact", [TREE_HIST] = "hist", NULL};

static const Option default_options[OPTION_COUNT] = {
    [OBJECTIVE] = {"objective", OPTION_CHOICE, .choice = 0},
    [TREE_METHOD] = {"tree_method", CHOICE(methods)},
    [NUM_ROUND] = {"num_boost_round", WHOLE(0, 1, MAX_ROUNDS),
                   ALIASES("n_estimators", "num_round")},
    [EARLY_STOPPING_ROUNDS] = {"early_stopping_rounds", WHOLE(0, 0, MAX_ROUNDS)},
    [EVAL_METRIC] = {"eval_metric", OPTION_JSON, .json = NULL},
    [ETA] = {"eta", REAL(0.1, 0, 10), .excludes_least = true, ALIASES("learning_rate")},
    [MAX_DEPTH] = {"max_depth", WHOLE(6, 0, MAX_TREE_DEPTH)},
    [LEAVES] = {"max_leaves", WHOLE(0, 0, MAX_LEAVES)},
    [MIN_DATA_IN_LEAF] = {"min_data_in_leaf", WHOLE(0, 0, MAX_DATA_IN_LEAF)},
    [MIN_CHILD_WEIGHT] = {"min_child_weight", REAL(1, 0, LARGEST_SETTING)},
    [GAMMA] = {"gamma", REAL(0, 0, LARGEST_SETTING), ALIASES("min_split_loss")},
    [LAMBDA] = {"lambda", REAL(1, 0, LARGEST_SETTING), ALIASES("reg_lambda")},
    [ALPHA] = {"alpha", REAL(0, 0, LARGEST_SETTING), ALIASES("reg_alpha")},
    [MAX_DELTA_STEP] = {"max_delta_step", REAL(0, 0, LARGEST_SETTING)},
    [SUBSAMPLE] = {"subsample", SHARE},
    [COLSAMPLE_BYTREE] = {"colsample_bytree", SHARE},
    [COLSAMPLE_BYLEVEL] = {"colsample_bylevel", SHARE},
    [COLSAMPLE_BYNODE] = {"colsample_bynode", SHARE},
    [SEED] = {"seed", RANDOM_SEED, ALIASES("random_state")},
    [MAX_BIN] = {"max_bin", WHOLE(256, 2, MAX_BINS)},
    [MAX_CAT_TO_ONEHOT] = {"max_cat_to_onehot", WHOLE(4, 1, INT32_MAX)},
    [MAX_CAT_THRESHOLD] = {"max_cat_threshold", WHOLE(64, 1, INT32_MAX)},
    [MONOTONE_CONSTRAINTS] = {"monotone_constraints", OPTION_JSON, .json = NULL},
    [BASE_SCORE] = {"base_score", REAL(NAN, -LARGEST_SETTING, LARGEST_SETTING)},
    [NUM_CLASS] = {"num_class", WHOLE(0, 2, MAX_CLASSES)},
    [POSITIVE_CLASS] = {"positive_class", OPTION_JSON, .json = NULL},
    [CLASS_WEIGHT] = {"class_weight", OPTION_JSON, .json = NULL},
    [SCALE_POS_WEIGHT] = {"scale_pos_weight", REAL(1, 0, 1e9), .excludes_least = true},
    [QUANTILE_ALPHA] = {"quantile_alpha", REAL(0.5, 0, 1), .excludes_least = true,
                        .excludes_most = true},
    [TWEEDIE_VARIANCE_POWER] = {"tweedie_variance_power", REAL(1.5, 1, 2), .excludes_least = true,
                                .excludes_most = true},
    [PAIRS] = {"lambdarank_num_pair_per_sample", WHOLE(32, 1, 1000)},
    [COMPRESS_RUNS] = {"compress_runs", SWITCH(false)},
};

/* XGBoost's parameters that we lack. Suggesting the nearest of our names would mislead. */
static const OptionHint option_hints[] = {
    {"booster", "Leave it out: the booster is always gbtree."},
    {"device", "Leave it out, and use the setting irregpu.device."},
    {"enable_categorical", "Leave it out: text and enum columns are always categories."},
    {"grow_policy", "Leave it out: trees grow level by level, up to max_depth."},
    {"max_leaves", "Leave it out: trees grow level by level, up to max_depth."},
    {"missing", "Turn that value into NULL in a view, with nullif."},
    {"n_jobs", "Leave it out, and use the setting irregpu.threads."},
    {"nthread", "Leave it out, and use the setting irregpu.threads."},
    {"verbosity", "Leave it out. gpu_gbdt_history(model) has each round's metrics."},
    {0}};

static void refuse_pairing(const char *what, const char *objective, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s does not suit objective \"%s\"", what, objective), errhint("%s", hint));
}

static void read_objective(const Option *options, const Model *draft, TrainParameters *asked)
{
    int chosen = options[OBJECTIVE].choice; /* the first choice is "auto" */
    const Objective *objective = chosen > 0 ? objective_named(options[OBJECTIVE].choices[chosen])
                                 : *draft->group ? objective_named("rank:ndcg")
                                                 : NULL;
    const char *name = objective ? objective->name : "auto";
    Loss loss = objective ? objective->loss : LOSS_NONE;
    bool ranks = objective && objective->task == TASK_RANKING;
    asked->objective = objective ? objective - objectives : CHOSEN_BY_LABEL;
    if (ranks != (*draft->group != '\0'))
        refuse_pairing(ranks ? "training without groups" : "group_column", name,
                       ranks ? "Name each row's query with group_column."
                             : "Use \"rank:ndcg\", or leave it out.");
    if (objective && objective->task != TASK_CLASSIFICATION && asked->label_kind == FIELD_CATEGORY)
        refuse_pairing(psprintf("the text label \"%s\"", draft->label), name,
                       "Cast it to a number in a view.");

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
    asked->rounds = options[NUM_ROUND].given ? (uint32_t)options[NUM_ROUND].number : asked->rounds;
    asked->early_stopping_rounds = (uint32_t)options[EARLY_STOPPING_ROUNDS].number;
    asked->max_bin = (uint32_t)options[MAX_BIN].number;
    asked->max_cat_to_onehot = (uint32_t)options[MAX_CAT_TO_ONEHOT].number;
    asked->max_cat_threshold = (uint32_t)options[MAX_CAT_THRESHOLD].number;
    asked->paired_ranks = (uint32_t)options[PAIRS].number;
    asked->class_count = (uint32_t)options[NUM_CLASS].number;
    asked->seed = (int64_t)options[SEED].number;
    asked->base_score = options[BASE_SCORE].number;
    asked->scale_pos_weight = options[SCALE_POS_WEIGHT].number;
    for (int i = 0; i < HYPERPARAMETER_COUNT; i++)
        asked->given.all[i] = options[ETA + i].given ? options[ETA + i].number : NAN;
    if (asked->given.max_depth < 1)
        asked->given.max_depth = MAX_TREE_DEPTH;
}

void read_training_options(const Call *call, const Model *draft, TrainParameters *asked,
                           StringInfo preamble)
{
    const char *trainable[MAX_OBJECTIVES] = {"auto"};
    for (size_t i = 0, count = 1; objectives[i].name; i++)
        if (objectives[i].loss != LOSS_NONE)
            trainable[count++] = objectives[i].name;
    Option options[OPTION_COUNT];
    memcpy(options, default_options, sizeof options);
    options[OBJECTIVE].choices = trainable;
    options_parse(argument(call, "options"), options, OPTION_COUNT, option_hints);

    if (options[NUM_ROUND].given && asked->rounds != DEFAULT_ROUNDS &&
        asked->rounds != options[NUM_ROUND].number)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("rounds is %u, but an option asks for %.0f", asked->rounds,
                       options[NUM_ROUND].number),
                errhint("Leave one of them out."));
    read_numbers(options, asked);
    read_objective(options, draft, asked);
    if (asked->early_stopping_rounds && argument(call, "validation").isnull)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"early_stopping_rounds\" needs rows to validate on"),
                errhint("Pass a table or view as the argument validation."));
    if (options[EVAL_METRIC].given)
        read_metrics(&options[EVAL_METRIC], asked);
    if (options[MONOTONE_CONSTRAINTS].given)
        read_constraints(&options[MONOTONE_CONSTRAINTS], draft, preamble);
    asked->constraint_count = preamble->len / sizeof(MonotoneConstraint);
    read_classes(options, asked, preamble);
}
