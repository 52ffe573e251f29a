#include "gbdt/cuts.h"

#include "engine/threads.h"
#include "gbdt/order.h"

#define SAMPLE_ROWS 262144
#define LEAST_SAMPLE_ROWS 16384
#define SAMPLE_VALUES 16777216
#define MOST_CAPPING_PASSES 8

Threshold threshold_between(double below, double above)
{
    float low = (float)below;
    float high = (float)above;
    float rounded = (float)(((double)low + high) / 2);
    rounded = rounded > low ? rounded : high;
    if (low < rounded && below < rounded && rounded <= above)
        return (Threshold){NODE_ROUNDED, rounded + 0.0};
    double middle = below / 2 + above / 2;
    return (Threshold){NODE_PRECISE, middle > below ? middle : above};
}

/* Where one feature's cuts go. */
typedef struct Cutter {
    Threshold *thresholds;
    double *bounds;
    uint32_t count;
} Cutter;

static void add_cut(Cutter *cutter, Threshold threshold)
{
    double bound = threshold_bound(threshold.kind, threshold.value);
    if (cutter->count > 0 && bound <= cutter->bounds[cutter->count - 1])
        return;
    cutter->thresholds[cutter->count] = threshold;
    cutter->bounds[cutter->count++] = bound;
}

/* A cut may move a little to become a float32, if its bin is far wider than that. */
static Threshold quantile_threshold(double bin_start, double below, double above)
{
    Threshold threshold = threshold_between(below, above);
    float rounded = (float)above;
    bool may_move =
        isfinite(rounded) && below - bin_start > 64 * FLT_EPSILON * GREATER(fabs(above), FLT_MIN);
    return threshold.kind == NODE_PRECISE && may_move ? (Threshold){NODE_ROUNDED, rounded}
                                                      : threshold;
}

/* One feature's values in the sample, ascending. */
typedef struct Sampled {
    const double *values;
    const uint32_t *rows;  /* NULL without weights */
    const double *weights; /* for each row */
    size_t count;
} Sampled;

/* The weight of the run of equal values at `*place`, which moves to its end. */
static double weigh_run(const Sampled *sampled, size_t *place)
{
    double weight = 0;
    for (double value = sampled->values[*place];
         *place < sampled->count && sampled->values[*place] == value; ++*place)
        weight += sampled->rows ? sampled->weights[sampled->rows[*place]] : 1;
    return weight;
}

/* A value can fill only one bin, however common it is. Returns a bin's weight, given that. */
static double find_bin_weight(const Sampled *sampled, uint32_t bins, double *capped_total)
{
    double cap = INFINITY;
    for (int pass = 1;; pass++) {
        double light = 0;
        double heaviest_light = 0;
        uint32_t heavy = 0;
        for (size_t place = 0; place < sampled->count;) {
            double weight = weigh_run(sampled, &place);
            heavy += weight > cap;
            light += weight > cap ? 0 : weight;
            heaviest_light = GREATER(heaviest_light, weight > cap ? 0 : weight);
        }
        if (light > 0 && heavy < bins)
            cap = light / (bins - heavy);
        *capped_total = light + (heavy ? heavy * cap : 0);
        if (heaviest_light <= cap || pass == MOST_CAPPING_PASSES)
            return cap;
    }
}

/* Each bin aims at an equal share of the weight that is left. */
static void cut_at_quantiles(Cutter *cutter, const Sampled *sampled, uint32_t bins)
{
    const double *values = sampled->values;
    double left;
    double cap = find_bin_weight(sampled, bins, &left);
    double filled = 0;
    for (size_t run = 0, end = 0, bin_start = 0; run < sampled->count && bins > 1; run = end) {
        double weight = weigh_run(sampled, &end);
        weight = LESSER(weight, cap);
        if (filled > 0 && weight > 0 && (filled + weight / 2) * bins > left) {
            add_cut(cutter, quantile_threshold(values[bin_start], values[run - 1], values[run]));
            bin_start = run;
            left -= filled;
            filled = 0;
            bins--;
        }
        filled += weight;
    }
}

/* The whole table's least and greatest values join the sample's, so a rare flag is not lost. */
static void cut_feature(Cutter *cutter, const Sampled *sampled, Extent extent, uint32_t bins)
{
    const double *values = sampled->values;
    size_t count = sampled->count;
    if (!extent.above)
        return;
    double least = value_of_key(~extent.below);
    double greatest = value_of_key(extent.above);
    size_t distinct = 1;
    for (size_t i = 0; i <= count && distinct <= bins; i++)
        distinct += (i ? values[i - 1] : least) < (i < count ? values[i] : greatest);
    if (distinct > bins) {
        cut_at_quantiles(cutter, sampled, bins);
        return;
    }
    for (size_t i = 0; i <= count; i++) {
        double below = i ? values[i - 1] : least;
        double above = i < count ? values[i] : greatest;
        if (below < above)
            add_cut(cutter, threshold_between(below, above));
    }
}

typedef struct Sample {
    uint32_t *first;
    double *values;
    Extent *extents;
    uint32_t *rows; /* these two only with weights */
    double *weights;
} Sample;

static bool widen(const Dataset *dataset, uint32_t feature_count, Extent *extents)
{
    Workspace *device = dataset->input->workspace;
    Widening widening = {dataset->values, UPLOAD(device, Extent, extents, feature_count),
                         UPLOAD(device, Extent, extents, feature_count)};
    bool done = widening.sampled && widening.whole &&
                RUN_PASS(device, widen_extents, &widening, dataset->input) &&
                workspace_copy(device, extents, widening.whole, feature_count * sizeof *extents);
    RELEASE(device, widening.sampled, widening.whole);
    return done;
}

static bool take_sample(Workspace *host, const Dataset *dataset, uint32_t feature_count,
                        double share, Sample *sample)
{
    Workspace *device = dataset->input->workspace;
    SortedValues sorted;
    if (!sort_values(dataset->input, &dataset->values, feature_count, share, &sorted))
        return false;
    const Targets *targets = &dataset->targets;
    *sample = (Sample){
        DOWNLOAD(device, host, uint32_t, sorted.first, feature_count + 1),
        DOWNLOAD(device, host, double, sorted.values, sorted.count),
        ALLOCATE_ZEROED(host, Extent, feature_count),
        targets->weights ? DOWNLOAD(device, host, uint32_t, sorted.rows, sorted.count) : NULL,
        targets->weights ? DOWNLOAD(device, host, double, targets->weights, targets->rows) : NULL};
    if (!sample->first || !sample->values || !sample->extents ||
        !monitor_running(workspace_monitor(host)))
        return false;
    sorted_values_release(device, &sorted);
    for (uint32_t i = 0; i < feature_count; i++)
        if (sample->first[i] < sample->first[i + 1])
            sample->extents[i] = (Extent){~order_key(sample->values[sample->first[i]]),
                                          order_key(sample->values[sample->first[i + 1] - 1])};
    return share >= 1 || widen(dataset, feature_count, sample->extents);
}

typedef struct Cutting {
    Sample sample;
    const Trait *traits;
    uint32_t max_bins;
    Cutter *cutters;
} Cutting;

static void cut_one(const void *context, size_t feature, unsigned lane)
{
    (void)lane;
    const Cutting *cutting = context;
    const Sample *sample = &cutting->sample;
    uint32_t first = sample->first[feature];
    Sampled sampled = {sample->values + first, sample->rows ? sample->rows + first : NULL,
                       sample->weights, sample->first[feature + 1] - first};
    if (!cutting->traits[feature].is_category)
        cut_feature(&cutting->cutters[feature], &sampled, sample->extents[feature],
                    cutting->max_bins);
}

/* Each feature is given room for the most cuts that it can have, and the gaps are then closed. */
static bool cut_all(Monitor *monitor, const Cutting *cutting, uint32_t feature_count,
                    double *bounds, Cuts *cuts)
{
    for (uint32_t i = 0, next = 0; i < feature_count; i++) {
        cutting->cutters[i] = (Cutter){cuts->thresholds + next, bounds + next, 0};
        next +=
            LESSER(cutting->max_bins, cutting->sample.first[i + 1] - cutting->sample.first[i] + 1);
    }
    if (!parallel_for(monitor, feature_count, cut_one, cutting))
        return false;
    for (uint32_t i = 0; i < feature_count; i++) {
        const Cutter *cutter = &cutting->cutters[i];
        memmove(cuts->thresholds + cuts->first[i], cutter->thresholds,
                cutter->count * sizeof(Threshold));
        memmove(bounds + cuts->first[i], cutter->bounds, cutter->count * sizeof(double));
        cuts->first[i + 1] = cuts->first[i] + cutter->count;
    }
    return true;
}

bool cuts_find(Workspace *host, const Dataset *dataset, const Trait *traits, uint32_t feature_count,
               uint64_t present_values, uint32_t max_bins, Cuts *cuts)
{
    Workspace *device = dataset->input->workspace;
    double rows = (double)dataset->input->rows;
    double share = LESSER(SAMPLE_ROWS / rows, GREATER(SAMPLE_VALUES / (present_values + 1.0),
                                                      LEAST_SAMPLE_ROWS / rows));
    Sample sample;
    if (!take_sample(host, dataset, feature_count,
                     LESSER(share, MAX_ENTRIES / (present_values + 1.0)), &sample))
        return false;
    size_t most = LESSER((size_t)feature_count * max_bins,
                         (size_t)sample.first[feature_count] + feature_count);
    Cutting cutting = {sample, traits, max_bins, ALLOCATE(host, Cutter, feature_count)};
    double *bounds = ALLOCATE(host, double, most);
    *cuts = (Cuts){ALLOCATE_ZEROED(host, uint32_t, feature_count + 1),
                   .thresholds = ALLOCATE(host, Threshold, most)};
    if (!cutting.cutters || !bounds || !cuts->first || !cuts->thresholds ||
        !cut_all(workspace_monitor(host), &cutting, feature_count, bounds, cuts))
        return false;
    cuts->on_device = (Bounds){UPLOAD(device, uint32_t, cuts->first, feature_count + 1),
                               UPLOAD(device, double, bounds, cuts->first[feature_count])};
    RELEASE(host, sample.first, sample.values, sample.extents, sample.rows, sample.weights, bounds,
            cutting.cutters);
    return cuts->on_device.first && cuts->on_device.bounds;
}
