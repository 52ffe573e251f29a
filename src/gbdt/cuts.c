#include "gbdt/cuts.h"

#include "gbdt/order.h"

#define SAMPLE_ROWS 262144
#define LEAST_SAMPLE_ROWS 16384
#define SAMPLE_VALUES 16777216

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

typedef struct Cutter {
    Threshold *thresholds;
    double *bounds;
    uint32_t count;
    uint32_t first; /* of this feature */
} Cutter;

static void add_cut(Cutter *cutter, Threshold threshold)
{
    double bound = threshold_bound(threshold.kind, threshold.value);
    if (cutter->count > cutter->first && bound <= cutter->bounds[cutter->count - 1])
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

/* Each bin aims at an equal share of what is left, so a very common value wastes none. */
static void cut_at_quantiles(Cutter *cutter, const double *values, size_t count, uint32_t bins)
{
    size_t bin_start = 0;
    for (size_t run = 0, end; run < count && bins > 1; run = end) {
        for (end = run + 1; end < count && values[end] == values[run];)
            end++;
        if (run > bin_start &&
            ((run - bin_start) + (end - bin_start)) * bins > 2 * (count - bin_start)) {
            add_cut(cutter, quantile_threshold(values[bin_start], values[run - 1], values[run]));
            bin_start = run;
            bins--;
        }
    }
}

/* The whole table's least and greatest values join the sample's, so a rare flag is not lost. */
static void cut_feature(Cutter *cutter, const double *values, size_t count, Extent extent,
                        uint32_t bins)
{
    if (!extent.above)
        return;
    double least = value_of_key(~extent.below);
    double greatest = value_of_key(extent.above);
    size_t distinct = 1;
    for (size_t i = 0; i <= count && distinct <= bins; i++)
        distinct += (i ? values[i - 1] : least) < (i < count ? values[i] : greatest);
    if (distinct > bins) {
        cut_at_quantiles(cutter, values, count, bins);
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
} Sample;

static bool widen(const Dataset *dataset, uint32_t feature_count, Extent *extents)
{
    Workspace *device = dataset->input->workspace;
    Widening widening = {dataset->values, UPLOAD(device, Extent, extents, feature_count),
                         UPLOAD(device, Extent, extents, feature_count)};
    bool done = widening.sampled && widening.whole &&
                gbdt_ops(device)->widen_extents(dataset->input, &widening) &&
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
    *sample =
        (Sample){ALLOCATE(host, uint32_t, feature_count + 1), ALLOCATE(host, double, sorted.count),
                 ALLOCATE_ZEROED(host, Extent, feature_count)};
    if (!sample->first || !sample->values || !sample->extents ||
        !workspace_copy(device, sample->first, sorted.first,
                        (feature_count + 1) * sizeof(uint32_t)) ||
        !workspace_copy(device, sample->values, sorted.values, sorted.count * sizeof(double)))
        return false;
    sorted_values_release(device, &sorted);
    for (uint32_t i = 0; i < feature_count; i++)
        if (sample->first[i] < sample->first[i + 1])
            sample->extents[i] = (Extent){~order_key(sample->values[sample->first[i]]),
                                          order_key(sample->values[sample->first[i + 1] - 1])};
    return share >= 1 || widen(dataset, feature_count, sample->extents);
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
    Cutter cutter = {.thresholds = ALLOCATE(host, Threshold, most),
                     .bounds = ALLOCATE(host, double, most)};
    *cuts =
        (Cuts){ALLOCATE_ZEROED(host, uint32_t, feature_count + 1), .thresholds = cutter.thresholds};
    if (!cutter.thresholds || !cutter.bounds || !cuts->first)
        return false;
    for (uint32_t i = 0; i < feature_count; i++) {
        if (!traits[i].is_category)
            cut_feature(&cutter, sample.values + sample.first[i],
                        sample.first[i + 1] - sample.first[i], sample.extents[i], max_bins);
        cuts->first[i + 1] = cutter.first = cutter.count;
    }
    cuts->on_device = (Bounds){UPLOAD(device, uint32_t, cuts->first, feature_count + 1),
                               UPLOAD(device, double, cutter.bounds, cutter.count)};
    RELEASE(host, sample.first, sample.values, sample.extents, cutter.bounds);
    return cuts->on_device.first && cuts->on_device.bounds;
}
