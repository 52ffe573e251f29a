/* Training, tuning, updating and cross-validating as the engine sees them: rows in, and bytes out.
 */
#include "gbdt/jobs/accept.h"
#include "gbdt/model/format.h"
#include "gbdt/training/cross_validation.h"
#include "gbdt/training/search.h"
#include "gbdt/training/settings.h"

/* An ensemble keeps the CPU's threads busy on a table where one booster would not. */
#define ENSEMBLE_ADVANTAGE 16

static bool unpack(Assignment *assignment, uint64_t *work)
{
    const TrainParameters *asked = assignment->parameters;
    const Input *rows = &assignment->inputs[GBDT_ROWS];
    const Input *validation = &assignment->inputs[GBDT_VALIDATION];
    *work = asked->rounds ? rows->rows : divide_up(rows->rows, ENSEMBLE_ADVANTAGE);
    if (rows->rows == 0 || (validation->shape && validation->rows == 0))
        return monitor_refuse(workspace_monitor(assignment->host), SQLSTATE_INVALID_VALUE,
                              "Rows with a NULL label, weight or group are skipped.",
                              "there are no %s rows", rows->rows ? "validation" : "training");
    Table *table = assignment->unpacked = table_open(assignment);
    return table && accept_draft(assignment, &table->model) &&
           (asked->updates ? table_resume(assignment, rows, table)
                           : table_discover(assignment, rows, asked->features_are_named, table)) &&
           table_unpack(assignment, table, GBDT_ROWS) &&
           table_unpack(assignment, table, GBDT_VALIDATION);
}

/* The rounds of the old trees keep their metrics, where those are the same. */
static bool join_histories(Workspace *memory, const Model *old, History *history)
{
    uint32_t before = model_rounds(old);
    size_t round_values = 2 * (size_t)history->metrics.count;
    History joined = {history->metrics, .rounds = before + history->rounds};
    if (!(joined.values = ALLOCATE(memory, double, joined.rounds *round_values)))
        return false;
    for (size_t i = 0; i < joined.rounds * round_values; i++)
        joined.values[i] =
            i < before * round_values ? NAN : history->values[i - before * round_values];
    for (uint32_t metric = 0; metric < joined.metrics.count; metric++)
        for (uint32_t other = 0; other < old->history.metrics.count; other++)
            for (uint32_t round = 0;
                 round < LESSER(before, old->history.rounds) &&
                 strcmp(joined.metrics.items[metric], old->history.metrics.items[other]) == 0;
                 round++)
                memcpy(history_at(&joined, round, metric), history_at(&old->history, round, other),
                       2 * sizeof(double));
    *history = joined;
    return true;
}

static void warn_if_nothing_is_learnt(const TrainingSet *set, const Fit *fit)
{
    if (fit->has_split || set->training.variance == 0 || set->asked->updates)
        return;
    Error warning =
        error_make(SQLSTATE_WARNING, "no tree has a split, so every row gets the same prediction");
    error_detail(
        &warning,
        "Either no feature tells the labels apart, or min_child_weight, min_data_in_leaf or gamma "
        "forbids the splits that would. A rare class and small weights have small Hessians.");
    error_hint(&warning, "%s",
               set->asked->rounds ? "Leave rounds out, or lower those options."
                                  : "Add features, or lower those options.");
    assignment_add_notice(set->assignment, &warning);
}

/* The result has `prefix` bytes of room before the model's. */
static JobResult *write_model(Trainer *trainer, const Model *model, size_t prefix)
{
    Assignment *assignment = trainer->set.assignment;
    assignment_set_detail(assignment, "trees", trainer->tree_count);
    assignment_set_detail(assignment, "boosting_bytes", workspace_lap_bytes(assignment->device));
    input_release(&assignment->inputs[GBDT_VALIDATION]);
    JobResult *result = result_of_bytes(assignment->host, prefix + model_encode(model, NULL));
    if (result)
        model_encode(model, result_bytes(result) + prefix);
    workspace_release_all(assignment->device);
    return result;
}

/* The model's options are those that were chosen here. The backend adds those that were given. */
static JobResult *train(Assignment *assignment)
{
    Trainer trainer;
    const TrainingSet *set = &trainer.set;
    Fit fit = {0};
    Hyperparameters chosen;
    JobResult *result = NULL;
    if (trainer_open(assignment, &trainer) && fit_as_asked(&trainer, NULL, &fit, &chosen) &&
        (!set->asked->updates || join_histories(fit.memory, set->model, &fit.model.history))) {
        warn_if_nothing_is_learnt(set, &fit);
        SettingsText text =
            chosen_as_json(set->model, &chosen, &set->asked->given, fit.fell_back ? fit.rounds : 0);
        fit.model.options = text.json;
        result = write_model(&trainer, &fit.model, 0);
    }
    workspace_close(fit.memory);
    return result;
}

static JobResult *validate(Assignment *assignment)
{
    Trainer trainer;
    FoldMetrics *metrics = ALLOCATE_ZEROED(assignment->host, FoldMetrics, 1);
    Fit last = {0};
    JobResult *result = NULL;
    if (metrics && trainer_open(assignment, &trainer) && cross_validate(&trainer, metrics, &last)) {
        warn_if_nothing_is_learnt(&trainer.set, &last);
        last.model.tree_count = last.model.derived_count = 0;
        if ((result = write_model(&trainer, &last.model, sizeof *metrics)))
            memcpy(result_bytes(result), metrics, sizeof *metrics);
    }
    workspace_close(last.memory);
    return result;
}

/* A label, a margin, a gradient pair and a place in a node, and a bin for each feature. */
static uint32_t bytes_per_row(const JobOrder *order)
{
    return 4 * sizeof(double) + order->inputs[GBDT_ROWS].shape.columns;
}

/* The GPU pays from a size between those of hist and exact. */
#define TRAINING                                                                                   \
    .inputs = {[GBDT_ROWS] = {"data", DEVICE_ROWS, .max_rows = MAX_TRAINING_ROWS},                 \
               [GBDT_MODEL] = {"draft", .form = ONE_VALUE},                                        \
               [GBDT_VALIDATION] = {"validation", DEVICE_ROWS, MAX_TRAINING_ROWS,                  \
                                    .is_optional = true},                                          \
               [GBDT_PREAMBLE] = {"preamble", .form = ONE_VALUE}},                                 \
    .estimate = unpack, .gpu_pays_from = 400, .least_bytes = bytes_per_row

const Algorithm gbdt_train = {TRAINING, .accepts = accepts_training, .run = train};
const Algorithm gbdt_cross_validate = {TRAINING, .accepts = accepts_cross_validating,
                                       .run = validate};
