/* A metric of a dataset's margins. */
#include "gbdt/binning/order.h"
#include "gbdt/boosting/margins.h"

#define PARTIALS_FOR_THE_HOST 4096

/*
 * Sums in a fixed order. Each pass reduces the last one's partial sums, and writes its own after
 * them, until few enough are left for the host to add.
 */
static bool add_up(Dataset *dataset, MetricPass measure, double *sum)
{
    Workspace *device = dataset->input->workspace;
    size_t capacity = partial_count(measure.count);
    for (size_t count = capacity; count > PARTIALS_FOR_THE_HOST;)
        capacity += count = partial_count(count);
    measure.partials = SCRATCH(device, &dataset->partials, double, capacity);
    if (!measure.partials)
        return false;
    bool done;
    do {
        size_t count = partial_count(measure.count);
        done = RUN_PASS(device, sum_terms, &measure, count);
        measure.terms = measure.partials;
        measure.count = count;
        measure.partials += count;
    } while (done && measure.count > PARTIALS_FOR_THE_HOST);
    double partials[PARTIALS_FOR_THE_HOST];
    done =
        done && workspace_copy(device, partials, measure.terms, measure.count * sizeof *partials);
    *sum = 0;
    for (size_t i = 0; done && i < measure.count; i++)
        *sum += partials[i];
    return done;
}

static bool measure_auc(Dataset *dataset, double *value)
{
    Workspace *device = dataset->input->workspace;
    size_t rows = dataset->targets.rows;
    Ordering ordering = {.values = dataset->targets.margins, .sign = 1};
    if (!order_items(device, &ordering, rows))
        return false;
    Auc auc = {dataset->targets, 0x1p30 / dataset->largest_weight, ordering.keys,
               ordering.order,   ALLOCATE(device, Sum, rows + 1),  ALLOCATE(device, double, rows)};
    Sum total;
    double wins;
    bool done = auc.before && auc.terms && RUN_PASS(device, weigh_classes, &auc, rows + 1) &&
                workspace_accumulate_pairs(device, &auc.before->g, rows + 1) &&
                RUN_PASS(device, count_wins, &auc, rows) &&
                add_up(dataset, (MetricPass){.terms = auc.terms, .count = rows}, &wins) &&
                workspace_copy(device, &total, auc.before + rows, sizeof total);
    RELEASE(device, ordering.keys, ordering.order, auc.before, auc.terms);
    if (done)
        *value = total.g && total.h ? wins / (double)total.g / (double)total.h : NAN;
    return done;
}

static bool measure_ndcg(Dataset *dataset, uint32_t top, double *value)
{
    Workspace *device = dataset->input->workspace;
    size_t groups = dataset->groups.count;
    Ranking ranking = {.top = top, .results = ALLOCATE(device, double, groups)};
    bool done = ranking.results && dataset_rank(dataset, &ranking) &&
                RUN_PASS(device, compute_ndcg, &ranking, groups) &&
                add_up(dataset, (MetricPass){.terms = ranking.results, .count = groups}, value);
    RELEASE(device, ranking.results, ranking.order);
    if (done)
        *value /= dataset->group_weight;
    return done;
}

static double from_mean_loss(const Dataset *dataset, MetricKind kind, double mean)
{
    switch (kind) {
    case METRIC_RMSE:
        return sqrt(mean);
    case METRIC_R2:
        return dataset->variance > 0 ? 1 - mean / dataset->variance : NAN;
    case METRIC_ACCURACY:
        return 1 - mean;
    case METRIC_POISSON:
        return mean + dataset->log_factorial;
    default:
        return mean;
    }
}

bool dataset_measure(Dataset *dataset, const Model *model, Metric metric, double *value)
{
    if (metric.kind == METRIC_AUC)
        return measure_auc(dataset, value);
    if (metric.kind == METRIC_NDCG)
        return measure_ndcg(dataset, metric.top, value);
    MetricPass measure = {dataset->targets, metric.kind, model->objective->link,
                          model->objective_parameter, .count = dataset->targets.rows};
    if (!add_up(dataset, measure, value))
        return false;
    *value = from_mean_loss(dataset, metric.kind, *value / dataset->total_weight);
    /* Processors differ in the bits of a NaN that they make. */
    *value = isnan(*value) ? NAN : *value;
    return true;
}
