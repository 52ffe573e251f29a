/* The SQL functions that train: for a model, or for its metrics on folds. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "pg/gbdt/fields.h"
#include "pg/gbdt/training_job.h"
#include "pg/gbdt/type.h"
#include "pg/rows/result_row.h"
#include "utils/builtins.h"

/* The objective and the classes, which the user may not have expected. */
static StringInfo describe_task(const TrainingJob *job, const Model *model)
{
    if (!job->asked.features_are_named)
        draft_notice_features(&job->draft, model);
    StringInfo text = makeStringInfo();
    appendStringInfo(text, "objective %s", model->objective->name);
    List *classes = NIL;
    for (uint32_t i = 0; i < model->classes.count; i++)
        classes = lappend(classes, psprintf("\"%s\"", shown_text(model->classes.items[i])));
    if (classes)
        appendStringInfo(text, "; classes %s", listed(classes));
    if (classes && model->positive_class < model->classes.count)
        appendStringInfo(text, "; positive class %s",
                         (char *)list_nth(classes, (int)model->positive_class));
    return text;
}

static void notice_decisions(const TrainingJob *job, const Model *model)
{
    StringInfo text = describe_task(job, model);
    uint32_t rounds =
        model_rounds(model) - (job->asked.updates ? model_rounds(&job->draft.model) : 0);
    const History *history = &model->history;
    double unseen = history_at(history, model_rounds(model) - 1, history->metrics.count - 1)[1];
    bool fell_back = chosen_options_fix_rounds(model->options);
    bool was_chosen = (!job->asked.rounds || job->asked.early_stopping_rounds) && !fell_back;
    appendStringInfo(text, "; %u %sround%s%s", rounds, job->asked.updates ? "more " : "",
                     rounds == 1 ? "" : "s",
                     fell_back    ? ", as there are too few rows to choose them on"
                     : was_chosen ? ", chosen on held-out rows"
                                  : "");
    StringInfo detail = makeStringInfo();
    if (!job->asked.rounds && was_chosen && !isnan(unseen))
        appendStringInfo(detail, "Their %s is %.4g. ",
                         history->metrics.items[history->metrics.count - 1], unseen);
    if (!job->asked.rounds && was_chosen)
        appendStringInfo(detail, "Chosen options: %s.", model->options);
    ereport(NOTICE, errmsg("%s", text->data), detail->len ? errdetail("%s", detail->data) : 0);
}

static Datum trained_model(TrainingJob *job)
{
    Model model = model_from_bytes(training_job_run(job, ALGORITHM_GBDT_TRAIN));
    notice_decisions(job, &model);
    /* What tuning found is its point. What training chose suits only these rows. */
    model.options =
        training_options_with_chosen(&job->options, job->asked.trials ? model.options : "{}");
    if (!job->asked.updates)
        keep_aliases(&model, &job->data);
    model_convert_text(&model, text_to_utf8);
    return model_value(&model);
}

SQL_FUNCTION(gpu_gbdt_train)
{
    Call call = call_of(fcinfo);
    TrainingJob job = {&call, .function = "gpu_gbdt_train"};
    training_job_begin(&job);
    return trained_model(&job);
}

SQL_FUNCTION(gpu_gbdt_tune)
{
    Call call = call_of(fcinfo);
    TrainingJob job = {&call, "gpu_gbdt_tune",
                       .asked.trials = argument_count(&call, "trials", MAX_TRIALS)};
    training_job_begin(&job);
    return trained_model(&job);
}

SQL_FUNCTION(gpu_gbdt_update)
{
    Call call = call_of(fcinfo);
    TrainingJob job = {&call, .function = "gpu_gbdt_update"};
    training_job_resume(&job, model_in_server_encoding(argument_required(&call, "model")));
    return trained_model(&job);
}

/* The mean and the sample deviation are of the folds on which the metric is defined. */
static Row fold_row(Metric metric, const double *values, int folds)
{
    Datum by_fold[MAX_FOLDS];
    bool is_undefined[MAX_FOLDS];
    double count = 0, mean = 0, squares = 0;
    for (int fold = 0; fold < folds; fold++) {
        by_fold[fold] = Float8GetDatum(values[fold]);
        if ((is_undefined[fold] = isnan(values[fold])))
            continue;
        double offset = values[fold] - mean;
        mean += offset / ++count;
        squares += offset * (values[fold] - mean);
    }
    Row row = {0};
    row_add_text(&row, metric_name(metric).text);
    row_add_real(&row, count > 0 ? mean : NAN);
    row_add_real(&row, count > 1 ? sqrt(squares / (count - 1)) : NAN);
    row_add(
        &row,
        PointerGetDatum(construct_md_array(by_fold, is_undefined, 1, &folds, &(int){1}, FLOAT8OID,
                                           sizeof(double), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE)),
        true);
    return row;
}

SQL_FUNCTION(gpu_gbdt_cross_validate)
{
    InitMaterializedSRF(fcinfo, 0);
    Call call = call_of(fcinfo);
    int folds = DatumGetInt32(argument_required(&call, "folds"));
    if (folds < 2 || folds > MAX_FOLDS)
        refuse_argument("folds", folds, psprintf("Use from 2 to %d.", MAX_FOLDS));
    TrainingJob job = {&call, "gpu_gbdt_cross_validate", .asked.folds = folds};
    training_job_begin(&job);
    Bytes bytes = training_job_run(&job, ALGORITHM_GBDT_CROSS_VALIDATE);
    FoldMetrics *metrics = palloc(sizeof *metrics);
    memcpy(metrics, bytes.data, sizeof *metrics);
    Model model = model_from_bytes(
        (Bytes){(const char *)bytes.data + sizeof *metrics, bytes.size - sizeof *metrics});
    StringInfo task = describe_task(&job, &model);
    ereport(NOTICE, errmsg("%s", task->data));
    for (uint32_t i = 0; i < metrics->list.count; i++) {
        Row row = fold_row(metrics->list.items[i], metrics->values[i], folds);
        row_store(fcinfo, &row);
    }
    PG_RETURN_VOID();
}
