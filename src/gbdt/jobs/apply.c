/* Applying a model to a whole table: its rows' scores, or its metrics. */
#include "engine/stored_rows.h"
#include "gbdt/boosting/margins.h"
#include "gbdt/jobs/accept.h"

typedef struct Applied {
    StoredRows stored;
    Assignment *assignment;
    const Model *model;
    Metric metrics[METRIC_KINDS];
} Applied;

static bool unpack(Assignment *assignment, Input *input)
{
    Arena arena = arena_over(assignment->host);
    Table *table = assignment->unpacked = table_open(assignment, 0);
    return table && accept_model(assignment, input, &table->model) &&
           model_used_features(&table->model, &arena, &table->features) &&
           table_unpack(assignment, input, table);
}

static Applied *predict_all(Assignment *assignment, Dataset *dataset)
{
    if (!assignment->unpacked && !unpack(assignment, dataset->input))
        return NULL;
    Table *table = assignment->unpacked;
    const Model *model = &table->model;
    Applied *applied = ALLOCATE(assignment->host, Applied, 1);
    if (!applied || !table_upload(assignment, table, FIRST_SOURCE, &dataset->values))
        return NULL;
    *applied = (Applied){.assignment = assignment, .model = model};
    assignment_set_method(assignment, "trees");
    assignment_set_detail(assignment, "rows", dataset->input->rows);
    monitor_enter(workspace_monitor(assignment->device), PHASE_COMPUTE);
    return dataset->input->rows == 0 ||
                   (dataset_reset_margins(dataset, model) &&
                    dataset_add_trees(dataset, assignment->host, model->trees, model->tree_count,
                                      &table->features, table->features.count))
               ? applied
               : NULL;
}

static void *score(Assignment *assignment, Input *input)
{
    const ApplyParameters *asked = assignment->parameters;
    Workspace *device = assignment->device;
    Dataset dataset = {.input = input};
    Applied *applied = predict_all(assignment, &dataset);
    if (!applied)
        return NULL;
    applied->stored = (StoredRows){workspace_allocate_chunk(device, input->rows, SCORE_COLUMNS),
                                   .is_on_device = true};
    const Chunk *rows = &applied->stored.chunk;
    if (!rows->values)
        return NULL;
    const Model *model = applied->model;
    Scoring scoring = {
        dataset.targets,          model->objective->link,       model->positive_class,
        model->classes.count > 0, asked->roles.id != NO_COLUMN, *rows};
    ColumnCopy ids = {asked->roles.id, chunk_value(rows, SCORE_ID, 0),
                      chunk_null(rows, SCORE_ID, 0)};
    if ((scoring.has_ids && !RUN_PASS(device, copy_column, &ids, input)) ||
        !RUN_PASS(device, write_score, &scoring, rows->rows))
        return NULL;
    input_release(input);
    workspace_release_all_but(device, rows->values);
    return workspace_finish(device) ? applied : NULL;
}

static uint32_t choose_metrics(const Model *model, Metric *metrics)
{
    static const MetricKind for_values[] = {METRIC_RMSE, METRIC_MAE, METRIC_R2};
    static const MetricKind for_classes[] = {METRIC_LOGLOSS, METRIC_AUC, METRIC_ACCURACY};
    const Objective *objective = model->objective;
    uint32_t count = 0;
    const MetricKind *usual = objective->task == TASK_CLASSIFICATION ? for_classes : for_values;
    for (size_t i = 0; i < COUNT_OF(for_values); i++)
        if (metric_suits(usual[i], objective))
            metrics[count++] = (Metric){usual[i], 0};
    /* Then the objective's own, and those that training logged. */
    for (uint32_t i = 0; i <= model->history.metrics.count; i++) {
        Metric metric = {objective->metric, 0};
        if (i > 0)
            metric_parse(model->history.metrics.items[i - 1], &metric);
        uint32_t place = 0;
        while (place < count &&
               (metrics[place].kind != metric.kind || metrics[place].top != metric.top))
            place++;
        metrics[place] = metric;
        count += place == count;
    }
    return count;
}

static void *evaluate(Assignment *assignment, Input *input)
{
    const ApplyParameters *asked = assignment->parameters;
    Dataset dataset = {.name = "rows", .input = input};
    Applied *applied = predict_all(assignment, &dataset);
    if (!applied || input->rows == 0)
        return applied;
    Value *labels = dataset_read_column(assignment, &dataset, asked->roles.label);
    if (!labels ||
        !dataset_load_targets(assignment, &dataset, applied->model, asked->roles, labels))
        return NULL;
    uint32_t count = choose_metrics(applied->model, applied->metrics);
    Chunk rows = applied->stored.chunk =
        workspace_allocate_chunk(assignment->host, count, METRIC_COLUMNS);
    for (uint32_t row = 0; row < rows.rows; row++) {
        double value;
        if (!dataset_measure(&dataset, applied->model, applied->metrics[row], &value))
            return NULL;
        chunk_put(&rows, METRIC_NAME, row, (Value){.integer = row}, false);
        chunk_put(&rows, METRIC_VALUE, row, (Value){.real = value}, isnan(value));
    }
    return rows.values ? applied : NULL;
}

static void *start_scores(Assignment *assignment, void *built)
{
    Applied *applied = built;
    assignment->longest_text = assignment_longest_key(assignment);
    for (uint32_t i = 0; i < applied->model->classes.count; i++)
        assignment->longest_text =
            GREATER(assignment->longest_text, strlen(applied->model->classes.items[i]));
    return applied;
}

static void *start_metrics(Assignment *assignment, void *built)
{
    assignment->longest_text = sizeof(MetricName);
    return built;
}

static char *spell_score(const void *result, int column, int64_t cell, char *text)
{
    const Applied *applied = result;
    const Assignment *assignment = applied->assignment;
    const ApplyParameters *asked = assignment->parameters;
    if (column == SCORE_CLASS)
        return stpcpy(text, applied->model->classes.items[cell]);
    return assignment_write_key(assignment, asked->roles.id, cell, text);
}

static char *spell_metric(const void *result, int column, int64_t cell, char *text)
{
    (void)column;
    return stpcpy(text, metric_name(((const Applied *)result)->metrics[cell]).text);
}

#define APPLYING .unpack = unpack, .max_rows = MAX_TRAINING_ROWS, .gpu_pays_from_rows = 1000

const Algorithm gbdt_score = {APPLYING, .accepts = accepts_scoring, .build = score,
                              .start = start_scores, .spell = spell_score};
const Algorithm gbdt_evaluate = {APPLYING, .accepts = accepts_evaluating, .build = evaluate,
                                 .start = start_metrics, .spell = spell_metric};
