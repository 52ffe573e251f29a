/* Checks the options of training against each other and the columns, and fills in the parameters.
 */
#include "postgres.h"

#include "pg/bytes.h"
#include "pg/gbdt/constraints.h"
#include "pg/gbdt/option_list.h"
#include "pg/gbdt/options.h"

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
