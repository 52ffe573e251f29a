#include "gbdt/model/reported_metrics.h"

/* Unless it is there already, or does not suit the model. */
static void add_metric(MetricList *list, const Model *model, Metric metric)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i].kind == metric.kind && list->items[i].top == metric.top)
            return;
    if (metric_suits(metric.kind, model->objective))
        list->items[list->count++] = metric;
}

/* The list ends with METRIC_KINDS. */
static void add_metrics(MetricList *list, const Model *model, const MetricKind *kinds)
{
    for (; *kinds != METRIC_KINDS; kinds++)
        add_metric(list, model, (Metric){*kinds, 0});
}

#define METRICS(...) ((const MetricKind[]){__VA_ARGS__, METRIC_KINDS})

/* Queries may rely on the order of the rows, so any new metric goes last. */
MetricList reported_metrics(const Model *model)
{
    MetricList list = {0};
    bool has_classes = model->objective->task == TASK_CLASSIFICATION;
    add_metrics(&list, model,
                !has_classes               ? METRICS(METRIC_RMSE, METRIC_MAE, METRIC_R2)
                : model->output_count == 1 ? METRICS(METRIC_LOGLOSS, METRIC_AUC, METRIC_ACCURACY)
                                           : METRICS(METRIC_LOGLOSS, METRIC_ACCURACY));
    add_metrics(&list, model, METRICS(model->objective->metric));
    Metric logged;
    for (uint32_t i = 0; i < model->history.metrics.count; i++)
        if (metric_parse(model->history.metrics.items[i], &logged))
            add_metric(&list, model, logged);
    add_metrics(&list, model,
                has_classes
                    ? METRICS(METRIC_AUC, METRIC_AUCPR, METRIC_PRECISION, METRIC_RECALL, METRIC_F1)
                    : METRICS(METRIC_MAPE));
    return list;
}
