/* Training as the engine sees it: rows in, and a model's bytes out. */
#include "gbdt/jobs/accept.h"
#include "gbdt/model/format.h"
#include "gbdt/training/search.h"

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

static JobResult *write_model(Workspace *host, const Model *model)
{
    JobResult *result = result_of_bytes(host, model_encode(model, NULL));
    if (result)
        model_encode(model, result_bytes(result));
    return result;
}

static JobResult *train(Assignment *assignment)
{
    Trainer *trainer = ALLOCATE(assignment->host, Trainer, 1);
    Fit fit = {0};
    Hyperparameters chosen;
    JobResult *result = NULL;
    if (trainer && trainer_open(assignment, trainer) &&
        fit_as_asked(trainer, NULL, &fit, &chosen)) {
        assignment_set_detail(assignment, "trees", trainer->tree_count);
        assignment_set_detail(assignment, "boosting_bytes",
                              workspace_lap_bytes(assignment->device));
        input_release(&assignment->inputs[GBDT_VALIDATION]);
        workspace_release_all(assignment->device);
        result = write_model(assignment->host, &fit.model);
    }
    workspace_close(fit.memory);
    return result;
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
