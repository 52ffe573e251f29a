/* Training as the engine sees it: rows in, and a model's bytes out. */
#include "gbdt/boosting/booster.h"
#include "gbdt/jobs/accept.h"
#include "gbdt/model/format.h"

#define BYTES_PER_NODE 23 /* halfway between a leaf's and a split's */

static bool unpack(Assignment *assignment, uint64_t *rows)
{
    const TrainParameters *asked = assignment->parameters;
    const Input *validation = &assignment->inputs[GBDT_VALIDATION];
    *rows = assignment->inputs[GBDT_ROWS].rows;
    if (*rows == 0 || (validation->shape && validation->rows == 0))
        return monitor_refuse(workspace_monitor(assignment->host), SQLSTATE_INVALID_VALUE,
                              "Rows with a NULL label, weight or group are skipped.",
                              "there are no %s rows", *rows ? "validation" : "training");
    Table *table = assignment->unpacked = table_open(assignment);
    return table && accept_draft(assignment, &table->model) &&
           table_discover(assignment, &assignment->inputs[GBDT_ROWS], asked->features_are_named,
                          table) &&
           table_unpack(assignment, table, GBDT_ROWS) &&
           table_unpack(assignment, table, GBDT_VALIDATION);
}

static Tree *add_tree(Booster *booster)
{
    Model *model = booster->model;
    model->trees =
        EXTEND(booster->host, &booster->trees, Tree, model->tree_count, model->tree_count + 1);
    return model->trees ? &model->trees[model->tree_count++] : NULL;
}

static bool grow_tree(Booster *booster, uint32_t output)
{
    const TrainParameters *asked = booster->asked;
    Rules rules = booster->rules;
    rules.seed = random_bits(asked->seed, booster->model->tree_count);
    Sum total;
    if (!gradients_take(booster, output, asked->subsample, &rules, &total))
        return false;
    double bound = asked->max_delta_step > 0 ? asked->max_delta_step : INFINITY;
    GrownNode root = node_make(&rules, total, -bound, bound, 0);
    GrownTree grown;
    Tree *tree = add_tree(booster);
    if (!tree || !booster->grower->grow(booster->grower, &rules, &root, &grown))
        return false;
    tree->output = output;
    if (!finish_tree(booster, &rules, grown, tree))
        return false;
    booster->model_bytes += (size_t)tree->node_count * BYTES_PER_NODE;
    return booster->model_bytes <= MAX_MODEL_BYTES ||
           monitor_refuse(booster->monitor, SQLSTATE_LIMIT_EXCEEDED,
                          "Use fewer or shallower trees.", "the model outgrew %s at tree %u",
                          spell_bytes(MAX_MODEL_BYTES).text, booster->model->tree_count);
}

static bool run_round(Booster *booster, uint32_t round)
{
    Model *model = booster->model;
    double rounds = booster->asked->rounds;
    monitor_set_share(booster->monitor, round / rounds, round / rounds);
    bool done = gradients_begin_round(booster);
    for (uint32_t output = 0; done && output < model->output_count; output++)
        done = grow_tree(booster, output);
    Dataset *validation = booster->validation.input ? &booster->validation : NULL;
    done = done &&
           (!validation || dataset_add_trees(validation, booster->host, booster->table,
                                             model->trees + model->tree_count - model->output_count,
                                             model->output_count));
    for (uint32_t i = 0; done && i < model->history.metrics.count; i++) {
        double *values = history_at(&model->history, round, i);
        values[1] = NAN;
        done = dataset_measure(&booster->training, model, booster->metrics[i], &values[0]) &&
               (!validation || dataset_measure(validation, model, booster->metrics[i], &values[1]));
    }
    model->history.rounds = round + 1;
    return done && monitor_running(booster->monitor);
}

/* With early stopping, the model keeps only the trees up to its best round by the last metric. */
static bool boost(Booster *booster)
{
    Model *model = booster->model;
    uint32_t patience = booster->asked->early_stopping_rounds;
    uint32_t last = model->history.metrics.count - 1;
    double sign = metric_is_better_high(booster->metrics[last].kind) ? -1 : 1;
    uint32_t best = 0;
    for (uint32_t round = 0;
         round < booster->asked->rounds && (!patience || round <= best + patience); round++) {
        if (!run_round(booster, round))
            return false;
        double value = history_at(&model->history, round, last)[1];
        if (patience && isnan(value))
            return monitor_refuse(
                booster->monitor, SQLSTATE_INVALID_VALUE,
                "Validate on rows whose labels differ, or stop by another eval_metric.",
                "metric \"%s\" is not defined on the validation rows",
                model->history.metrics.items[last]);
        if (!patience || sign * value < sign * history_at(&model->history, best, last)[1])
            best = round;
    }
    model->trees_per_round = model->output_count;
    model->tree_count = (best + 1) * model->output_count;
    return true;
}

static JobResult *write_model(Booster *booster)
{
    Model *model = booster->model;
    JobResult *result = result_of_bytes(booster->host, model_encode(model, NULL));
    if (result)
        model_encode(model, result_bytes(result));
    return result;
}

static JobResult *train(Assignment *assignment)
{
    Table *table = assignment->unpacked;
    Booster booster = {assignment,
                       assignment->parameters,
                       assignment->device,
                       assignment->host,
                       workspace_monitor(assignment->device),
                       table,
                       .model = &table->model};
    bool done = booster_open(&booster);
    workspace_lap_bytes(booster.device);
    monitor_enter(booster.monitor, PHASE_COMPUTE);
    done = done && boost(&booster);
    assignment_set_detail(assignment, "rows", table->model.rows);
    assignment_set_detail(assignment, "features", table->features.count);
    assignment_set_detail(assignment, "trees",
                          (uint64_t)table->model.history.rounds * table->model.output_count);
    assignment_set_detail(assignment, "boosting_bytes", workspace_lap_bytes(booster.device));
    input_release(&assignment->inputs[GBDT_VALIDATION]);
    if (!done)
        return NULL;
    workspace_release_all(booster.device);
    return write_model(&booster);
}

/* A label, a margin, a gradient pair and a place in a node, and a bin for each feature. */
static uint32_t bytes_per_row(const JobOrder *order)
{
    return 4 * sizeof(double) + order->inputs[GBDT_ROWS].shape.columns;
}

const Algorithm gbdt_train = {
    .inputs = {[GBDT_ROWS] = {"data", DEVICE_ROWS, .max_rows = MAX_TRAINING_ROWS},
               [GBDT_MODEL] = {"draft", .form = ONE_VALUE},
               [GBDT_VALIDATION] = {"validation", DEVICE_ROWS, MAX_TRAINING_ROWS,
                                    .is_optional = true},
               [GBDT_PREAMBLE] = {"preamble", .form = ONE_VALUE}},
    .accepts = accepts_training,
    .estimate = unpack,
    .run = train,
    .gpu_pays_from = 400, /* between those of hist and exact */
    .least_bytes = bytes_per_row,
};
