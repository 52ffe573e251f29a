/* Applying a model to a whole table: its rows' scores, or its metrics. */
#include "gbdt/jobs/apply.h"

#include "gbdt/binning/categories.h"
#include "gbdt/boosting/margins.h"

typedef struct Applied {
    JobResult result;
    Assignment *assignment;
    const Model *model;
    MetricList metrics;
} Applied;

bool unpack_for_model(Assignment *assignment, uint64_t *rows)
{
    Arena arena = arena_over(assignment->host);
    Table *table = assignment->unpacked = table_open(assignment);
    *rows = assignment->inputs[GBDT_ROWS].rows;
    if (!table || !accept_model(assignment, &table->model) ||
        !model_used_features(&table->model, &arena, &table->features) ||
        !table_unpack(assignment, table, GBDT_ROWS))
        return false;
    warn_of_unseen_categories(assignment, table);
    return true;
}

static char *spell_score(const void *result, int column, int64_t cell, char *text)
{
    const Applied *applied = result;
    const ApplyParameters *asked = applied->assignment->parameters;
    if (column == SCORE_CLASS)
        return stpcpy(text, applied->model->classes.items[cell]);
    return assignment_write_key(applied->assignment, asked->roles.id, cell, text);
}

static char *spell_metric(const void *result, int column, int64_t cell, char *text)
{
    (void)column;
    return stpcpy(text, metric_name(((const Applied *)result)->metrics.items[cell]).text);
}

static Applied *predict_all(Assignment *assignment, Dataset *dataset)
{
    Table *table = assignment->unpacked;
    const Model *model = &table->model;
    Applied *applied = CREATE(assignment->host, Applied, .assignment = assignment, .model = model);
    if (!applied || !table_upload(assignment, table, GBDT_ROWS, &dataset->values))
        return NULL;
    assignment_set_method(assignment, "trees");
    assignment_set_detail(assignment, "rows", dataset->input->rows);
    monitor_enter(workspace_monitor(assignment->device), PHASE_COMPUTE);
    return dataset->input->rows == 0 || (dataset_reset_margins(dataset, model) &&
                                         dataset_add_trees(dataset, assignment->host, table,
                                                           model->trees, model->tree_count))
               ? applied
               : NULL;
}

static JobResult *score(Assignment *assignment)
{
    Input *input = &assignment->inputs[GBDT_ROWS];
    const ApplyParameters *asked = assignment->parameters;
    Workspace *device = assignment->device;
    Dataset dataset = {.input = input};
    Applied *applied = predict_all(assignment, &dataset);
    if (!applied)
        return NULL;
    applied->result = (JobResult){workspace_allocate_chunk(device, input->rows, SCORE_COLUMNS),
                                  .is_on_device = true, .spell = spell_score};
    const Chunk *rows = &applied->result.chunk;
    if (!rows->values)
        return NULL;
    const Model *model = applied->model;
    for (uint32_t i = 0; i < model->classes.count; i++)
        applied->result.longest_text =
            GREATER(applied->result.longest_text, strlen(model->classes.items[i]));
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
    return workspace_finish(device) ? &applied->result : NULL;
}

static JobResult *evaluate(Assignment *assignment)
{
    Input *input = &assignment->inputs[GBDT_ROWS];
    const ApplyParameters *asked = assignment->parameters;
    Dataset dataset = {.name = "rows", .input = input};
    Applied *applied = predict_all(assignment, &dataset);
    if (!applied || input->rows == 0)
        return (JobResult *)applied;
    applied->result.spell = spell_metric;
    applied->result.longest_text = sizeof(Spelling);
    Value *labels = dataset_read_column(assignment, &dataset, asked->roles.label);
    if (!labels ||
        !dataset_load_targets(assignment, &dataset, applied->model, asked->roles, labels))
        return NULL;
    applied->metrics = reported_metrics(applied->model);
    Chunk rows = applied->result.chunk =
        workspace_allocate_chunk(assignment->host, applied->metrics.count, METRIC_COLUMNS);
    for (uint32_t row = 0; row < rows.rows; row++) {
        double value;
        if (!dataset_measure(&dataset, applied->model, applied->metrics.items[row], &value))
            return NULL;
        chunk_put(&rows, METRIC_NAME, row, (Value){.integer = row}, false);
        chunk_put(&rows, METRIC_VALUE, row, (Value){.real = value}, isnan(value));
    }
    return rows.values ? &applied->result : NULL;
}

#define SCORING APPLYING, .gpu_pays_from = 1000

const Algorithm gbdt_score = {SCORING, .accepts = accepts_scoring, .run = score};
const Algorithm gbdt_evaluate = {SCORING, .accepts = accepts_evaluating, .run = evaluate};
