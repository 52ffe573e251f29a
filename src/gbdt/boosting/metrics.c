/*
 * A metric of a dataset's margins.
 *
 * Most are the weighted mean of a loss. The areas under curves, precision, recall and F1 are of one
 * class against the rest: the positive one of two, or else each class in turn, with the plain mean
 * of their values for a result. That is scikit-learn's macro average.
 */
#include "gbdt/binning/order.h"
#include "gbdt/boosting/margins.h"

#define PARTIALS_FOR_THE_HOST 4096

/* One thread tallies a block of rows. With many classes, blocks grow so that the tallies stay few.
 */
#define LEAST_BLOCK_ROWS 256
#define MOST_TALLIES (1 << 18)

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

/* The mean over some classes, of the values that are defined. */
typedef struct ClassMean {
    uint32_t first;
    uint32_t end;
    double sum;
    uint32_t count;
} ClassMean;

static ClassMean class_mean_start(const Model *model)
{
    if (model->output_count > 2)
        return (ClassMean){0, .end = model->output_count};
    uint32_t positive = model->output_count == 1 ? 1 : model->positive_class;
    return (ClassMean){positive, .end = positive + 1};
}

static void class_mean_add(ClassMean *mean, double value)
{
    if (isnan(value))
        return;
    mean->sum += value;
    mean->count++;
}

static bool measure_area(Dataset *dataset, Curve curve, ClassMean *mean)
{
    Workspace *device = dataset->input->workspace;
    size_t rows = dataset->targets.rows;
    Ordering ordering = {.values = curve.terms, .sign = 1};
    if (!RUN_PASS(device, score_class, &curve, rows) || !order_items(device, &ordering, rows))
        return false;
    curve.keys = ordering.keys;
    curve.order = ordering.order;
    Sum total;
    double area;
    bool done = RUN_PASS(device, weigh_classes, &curve, rows + 1) &&
                workspace_accumulate_pairs(device, &curve.before->g, rows + 1) &&
                RUN_PASS(device, add_to_area, &curve, rows) &&
                add_up(dataset, (MetricPass){.terms = curve.terms, .count = rows}, &area) &&
                workspace_copy(device, &total, curve.before + rows, sizeof total);
    RELEASE(device, ordering.keys, ordering.order);
    if (done && total.g > 0)
        class_mean_add(mean,
                       area / (double)total.g / (curve.kind == METRIC_AUC ? (double)total.h : 1));
    return done;
}

static bool measure_areas(Dataset *dataset, MetricKind kind, ClassMean *mean)
{
    Workspace *device = dataset->input->workspace;
    size_t rows = dataset->targets.rows;
    Curve curve = {dataset->targets, kind, 0x1p30 / dataset->largest_weight,
                   .before = ALLOCATE(device, Sum, rows + 1),
                   .terms = ALLOCATE(device, double, rows)};
    bool done = curve.before && curve.terms;
    if (done && dataset->targets.output_count > 1) {
        curve.normalizers = ALLOCATE(device, double, rows);
        done = curve.normalizers && RUN_PASS(device, normalize_margins, &curve, rows);
    }
    for (uint32_t number = mean->first; done && number < mean->end; number++) {
        curve.positive_class = number;
        done = measure_area(dataset, curve, mean);
    }
    RELEASE(device, curve.before, curve.terms, curve.normalizers);
    return done;
}

/* As in scikit-learn, a class that is only present, or only predicted, scores 0. */
static double from_tallies(MetricKind kind, const double sums[TALLY_KINDS])
{
    double either = sums[TALLY_ACTUAL] + sums[TALLY_PREDICTED];
    if (sums[TALLY_CORRECT] == 0)
        return either > 0 ? 0 : NAN;
    return sums[TALLY_CORRECT] / (kind == METRIC_PRECISION ? sums[TALLY_PREDICTED]
                                  : kind == METRIC_RECALL  ? sums[TALLY_ACTUAL]
                                                           : either / 2);
}

static bool measure_choices(Dataset *dataset, MetricKind kind, ClassMean *mean)
{
    Workspace *device = dataset->input->workspace;
    size_t classes = GREATER(dataset->targets.output_count, 2);
    size_t blocks =
        LESSER(divide_up(dataset->targets.rows, LEAST_BLOCK_ROWS), MOST_TALLIES / classes);
    Tallies tallies = {dataset->targets, blocks,
                       ALLOCATE_ZEROED(device, double, TALLY_KINDS *classes *blocks)};
    bool done = tallies.sums && RUN_PASS(device, tally_classes, &tallies, blocks);
    for (uint32_t number = mean->first; done && number < mean->end; number++) {
        double sums[TALLY_KINDS] = {0};
        for (int i = 0; done && i < TALLY_KINDS; i++) {
            MetricPass measure = {.terms = tallies_of(&tallies, number, i), .count = blocks};
            done = add_up(dataset, measure, &sums[i]);
        }
        class_mean_add(mean, from_tallies(kind, sums));
    }
    RELEASE(device, tallies.sums);
    return done;
}

static bool measure_by_class(Dataset *dataset, const Model *model, MetricKind kind, double *value)
{
    ClassMean mean = class_mean_start(model);
    bool done = kind == METRIC_AUC || kind == METRIC_AUCPR ? measure_areas(dataset, kind, &mean)
                                                           : measure_choices(dataset, kind, &mean);
    *value = mean.count ? mean.sum / mean.count : NAN;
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
    if (metric_is_by_class(metric.kind))
        return measure_by_class(dataset, model, metric.kind, value);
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
