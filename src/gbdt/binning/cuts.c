/*
 * Chooses the cuts that divide each numeric feature into bins.
 *
 * The histogram method splits only between bins, so the bins should hold about equal weights of
 * rows: the cuts are quantiles. XGBoost estimates them with a sketch. Here, as in LightGBM, they
 * come from a sample of the rows, which is sorted on the device.
 *
 * 1. A feature with no more distinct values than there are bins gets a cut between each two. The
 *    least and greatest values of the whole table count too, so that a rare flag is not lost
 *    because the sample missed it.
 * 2. Otherwise the sorted sample is walked, and a bin is closed when it has its share of the weight
 *    that is left. A very common value can fill only one bin, so its weight is capped first, which
 *    leaves the other bins to the other values.
 * 3. The values on both sides of each cut are fetched from the device, and the threshold is put
 *    between them. It is a float32 where possible, so that XGBoost can read an exported model
 *    exactly.
 *
 * Whether a row is sampled depends only on its number, and the walk is done on the host, one thread
 * to a feature. So the cuts are the same on every device and with any number of threads.
 */
#include "gbdt/binning/cuts.h"

#include "engine/cpu.h"
#include "gbdt/binning/order.h"

/*
 * The sorted sample that cuts are chosen from. Its values stay on the device: the host learns only
 * where they change, and then asks for those beside its cuts.
 *
 * Sorting a whole table would take much time and memory, and a few hundred thousand rows place a
 * few hundred cuts well enough. A wide table gets fewer rows, to bound the number of values. A row
 * is drawn if a hash of its number is below a bound, so every device draws the same rows, whatever
 * the training's seed.
 */
typedef struct Sample {
    Workspace *device;
    Workspace *host;
    double *values;   /* on the device; the rest is on the host */
    uint32_t *first;  /* for each feature and the end, its first place */
    uint32_t *starts; /* a bit for each place whose value differs from the one before */
    Extent *extents;  /* for each feature, in the sample */
    Extent *whole_extents;
    uint32_t *rows; /* these two only with weights */
    double *weights;
} Sample;

static bool sample_starts_run(const Sample *sample, size_t place)
{
    return sample->starts[place / 32] >> place % 32 & 1;
}

#define SAMPLE_ROWS 262144
#define MIN_SAMPLE_ROWS 16384
#define SAMPLE_VALUES 16777216

static double share_to_sample(double rows, double present_values)
{
    double share = LESSER(SAMPLE_ROWS / rows,
                          GREATER(SAMPLE_VALUES / (present_values + 1), MIN_SAMPLE_ROWS / rows));
    return LESSER(share, MAX_ENTRIES / (present_values + 1));
}

static bool download_summary(const Dataset *dataset, const SortedValues *sorted,
                             uint32_t feature_count, bool is_whole, Sample *sample)
{
    Workspace *device = sample->device;
    Workspace *host = sample->host;
    size_t words = divide_up(sorted->count, 32);
    SampleSummary summary = {*sorted, ALLOCATE(device, uint32_t, words),
                             ALLOCATE(device, Extent, feature_count)};
    ExtentUpdate update = {dataset->values, summary.extents,
                           ALLOCATE(device, Extent, feature_count)};
    bool done =
        summary.starts && summary.extents && update.whole &&
        RUN_PASS(device, flag_starts, &summary, words) &&
        RUN_PASS(device, find_extent, &summary, feature_count) &&
        workspace_copy(device, update.whole, summary.extents, feature_count * sizeof(Extent)) &&
        (is_whole || RUN_PASS(device, widen_extent, &update, dataset->input)) &&
        (sample->first = DOWNLOAD(device, host, uint32_t, sorted->first, feature_count + 1)) &&
        (sample->starts = DOWNLOAD(device, host, uint32_t, summary.starts, words)) &&
        (sample->extents = DOWNLOAD(device, host, Extent, summary.extents, feature_count)) &&
        (sample->whole_extents = DOWNLOAD(device, host, Extent, update.whole, feature_count));
    RELEASE(device, summary.starts, summary.extents, update.whole);
    return done;
}

static bool sample_take(Workspace *host, const Dataset *dataset, uint32_t feature_count,
                        uint64_t present_values, Sample *sample)
{
    const Input *input = dataset->input;
    const Targets *targets = &dataset->targets;
    Workspace *device = input->workspace;
    double share = share_to_sample((double)input->rows, (double)present_values);
    bool by_column = !workspace_is_gpu(device) && !targets->weights && !dataset->values.first_entry;
    SortedValues sorted;
    if (!(by_column ? cpu_sort_columns(input, &dataset->values, share, &sorted)
                    : sort_values(input, &dataset->values, feature_count, share, &sorted)))
        return false;
    *sample = (Sample){device, host, .values = sorted.values};
    if (targets->weights) {
        sample->rows = DOWNLOAD(device, host, uint32_t, sorted.rows, sorted.count);
        sample->weights = DOWNLOAD(device, host, double, targets->weights, targets->rows);
    }
    bool done = monitor_running(workspace_monitor(host)) &&
                download_summary(dataset, &sorted, feature_count, share >= 1, sample);
    RELEASE(device, sorted.first, sorted.rows, sorted.features);
    return done;
}

/* The values on either side of each place, in host memory. */
static Gap *sample_gaps(const Sample *sample, const uint32_t *places, size_t count)
{
    Workspace *device = sample->device;
    GapLookup lookup = {sample->values, UPLOAD(device, uint32_t, places, count),
                        ALLOCATE(device, Gap, count)};
    Gap *gaps = lookup.places && lookup.gaps && RUN_PASS(device, read_gap, &lookup, count)
                    ? DOWNLOAD(device, sample->host, Gap, lookup.gaps, count)
                    : NULL;
    RELEASE(device, lookup.places, lookup.gaps);
    return gaps;
}

static void sample_release(const Sample *sample)
{
    RELEASE(sample->device, sample->values);
    RELEASE(sample->host, sample->first, sample->starts, sample->extents, sample->whole_extents,
            sample->rows, sample->weights);
}

#define MAX_CAPPING_PASSES 8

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

/* One feature's cuts: first as places in the sample, and then as numbers. */
typedef struct FeatureCuts {
    uint32_t *places;
    uint32_t place_count;
    bool at_quantiles; /* or else between all values */
    const Gap *gaps;   /* for each place */
    Threshold *thresholds;
    double *bounds;
    uint32_t count;
} FeatureCuts;

static void add_cut(FeatureCuts *feature_cuts, Threshold threshold)
{
    double bound = threshold_bound(threshold.kind, threshold.value);
    if (feature_cuts->count > 0 && bound <= feature_cuts->bounds[feature_cuts->count - 1])
        return;
    feature_cuts->thresholds[feature_cuts->count] = threshold;
    feature_cuts->bounds[feature_cuts->count++] = bound;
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

/* The weight of the run of equal values at `*place`, which moves to its end. */
PORTABLE double weigh_run(const Sample *sample, size_t *place, size_t end)
{
    double weight = 0;
    do
        weight += sample->rows ? sample->weights[sample->rows[*place]] : 1;
    while (++*place < end && !sample_starts_run(sample, *place));
    return weight;
}

/*
 * Finds the cap on one value's weight, which is the weight of a bin once each heavier value has a
 * bin to itself. Lowering the cap can make more values heavy, so this takes a few passes.
 */
static double find_bin_weight(const Sample *sample, Range own, uint32_t bins, double *capped_total)
{
    double cap = INFINITY;
    for (int pass = 1;; pass++) {
        double light = 0;
        double heaviest_light = 0;
        uint32_t heavy = 0;
        for (size_t place = own.begin; place < own.end;) {
            double weight = weigh_run(sample, &place, own.end);
            heavy += weight > cap;
            light += weight > cap ? 0 : weight;
            heaviest_light = GREATER(heaviest_light, weight > cap ? 0 : weight);
        }
        if (light > 0 && heavy < bins)
            cap = light / (bins - heavy);
        *capped_total = light + (heavy ? heavy * cap : 0);
        if (heaviest_light <= cap || pass == MAX_CAPPING_PASSES)
            return cap;
    }
}

/* Each bin aims at an equal share of the weight that is left. */
static void place_at_quantiles(FeatureCuts *feature_cuts, const Sample *sample, Range own,
                               uint32_t bins)
{
    double left;
    double cap = find_bin_weight(sample, own, bins, &left);
    double filled = 0;
    for (size_t run = own.begin, end = run; run < own.end && bins > 1; run = end) {
        double weight = weigh_run(sample, &end, own.end);
        weight = LESSER(weight, cap);
        if (filled > 0 && weight > 0 && (filled + weight / 2) * bins > left) {
            feature_cuts->places[feature_cuts->place_count++] = run;
            left -= filled;
            filled = 0;
            bins--;
        }
        filled += weight;
    }
}

/* The gaps from the sample's least and greatest values to those of the whole table. */
typedef struct Tails {
    Gap low;
    Gap high;
} Tails;

static Tails tails_of(const Sample *sample, size_t feature)
{
    Extent whole = sample->whole_extents[feature];
    Extent own = sample->extents[feature];
    if (!whole.above)
        return (Tails){{0, 0}, {0, 0}};
    double least = value_of_key(~whole.below);
    double greatest = value_of_key(whole.above);
    return own.above
               ? (Tails){{least, value_of_key(~own.below)}, {value_of_key(own.above), greatest}}
               : (Tails){{least, greatest}, {0, 0}};
}

typedef struct CutSearch {
    Sample sample;
    const FeatureInfo *feature_info;
    uint32_t feature_count;
    uint32_t max_bins;
    FeatureCuts *per_feature;
} CutSearch;

static void place_cuts(const CutSearch *search, size_t feature)
{
    const Sample *sample = &search->sample;
    if (search->feature_info[feature].is_category)
        return;
    FeatureCuts *feature_cuts = &search->per_feature[feature];
    Range own = {sample->first[feature], sample->first[feature + 1]};
    Tails tails = tails_of(sample, feature);
    size_t distinct =
        1 + (tails.low.below < tails.low.above) + (tails.high.below < tails.high.above);
    for (size_t place = own.begin + 1; place < own.end && distinct <= search->max_bins; place++)
        if (sample_starts_run(sample, place)) {
            feature_cuts->places[feature_cuts->place_count++] = place;
            distinct++;
        }
    feature_cuts->at_quantiles = distinct > search->max_bins;
    if (feature_cuts->at_quantiles) {
        feature_cuts->place_count = 0;
        place_at_quantiles(feature_cuts, sample, own, search->max_bins);
    }
}
DEFINE_HOST_PASS(TEAM, place_cuts, CutSearch)

static void cut_in_gap(FeatureCuts *feature_cuts, Gap gap)
{
    if (gap.below < gap.above)
        add_cut(feature_cuts, threshold_between(gap.below, gap.above));
}

static void make_cuts(const CutSearch *search, size_t feature)
{
    if (search->feature_info[feature].is_category)
        return;
    FeatureCuts *feature_cuts = &search->per_feature[feature];
    const Gap *gaps = feature_cuts->gaps;
    Tails tails = tails_of(&search->sample, feature);
    if (feature_cuts->at_quantiles) {
        for (uint32_t i = 0; i < feature_cuts->place_count; i++)
            add_cut(feature_cuts, quantile_threshold(i ? gaps[i - 1].above : tails.low.above,
                                                     gaps[i].below, gaps[i].above));
        return;
    }
    cut_in_gap(feature_cuts, tails.low);
    for (uint32_t i = 0; i < feature_cuts->place_count; i++)
        cut_in_gap(feature_cuts, gaps[i]);
    cut_in_gap(feature_cuts, tails.high);
}
DEFINE_HOST_PASS(TEAM, make_cuts, CutSearch)

/* Each feature gets space for the most places that it can have, and they are packed afterwards. */
static Gap *find_gaps(Workspace *host, const CutSearch *search, size_t *count)
{
    const uint32_t *first = search->sample.first;
    size_t features = search->feature_count;
    uint32_t *places =
        ALLOCATE(host, uint32_t, LESSER(features * search->max_bins, first[features]));
    if (!places)
        return NULL;
    for (size_t i = 0, next = 0; i < features; i++) {
        search->per_feature[i] = (FeatureCuts){.places = places + next};
        next += LESSER(search->max_bins, first[i + 1] - first[i]);
    }
    if (!cpu_place_cuts(host, search, features))
        return NULL;
    *count = 0;
    for (const FeatureCuts *feature_cuts = search->per_feature;
         feature_cuts < search->per_feature + features; feature_cuts++) {
        memmove(places + *count, feature_cuts->places, feature_cuts->place_count * sizeof *places);
        *count += feature_cuts->place_count;
    }
    Gap *gaps = sample_gaps(&search->sample, places, *count);
    RELEASE(host, places);
    return gaps;
}

/* The cuts are packed in the same way. The tails may add two to each feature. */
static bool cut_all(Workspace *host, const CutSearch *search, const Gap *gaps, double *bounds,
                    Cuts *cuts)
{
    for (size_t i = 0, places = 0; i < search->feature_count; i++) {
        FeatureCuts *feature_cuts = &search->per_feature[i];
        feature_cuts->gaps = gaps + places;
        feature_cuts->thresholds = cuts->thresholds + places + 2 * i;
        feature_cuts->bounds = bounds + places + 2 * i;
        places += feature_cuts->place_count;
    }
    if (!cpu_make_cuts(host, search, search->feature_count))
        return false;
    for (uint32_t i = 0; i < search->feature_count; i++) {
        const FeatureCuts *feature_cuts = &search->per_feature[i];
        memmove(cuts->thresholds + cuts->first[i], feature_cuts->thresholds,
                feature_cuts->count * sizeof(Threshold));
        memmove(bounds + cuts->first[i], feature_cuts->bounds,
                feature_cuts->count * sizeof(double));
        cuts->first[i + 1] = cuts->first[i] + feature_cuts->count;
    }
    return true;
}

bool cuts_find(Workspace *host, const Dataset *dataset, const FeatureInfo *feature_info,
               uint32_t feature_count, uint64_t present_values, uint32_t max_bins, Cuts *cuts)
{
    Workspace *device = dataset->input->workspace;
    Sample sample;
    if (!sample_take(host, dataset, feature_count, present_values, &sample))
        return false;
    CutSearch search = {sample, feature_info, feature_count, max_bins,
                        ALLOCATE(host, FeatureCuts, feature_count)};
    size_t gap_count;
    Gap *gaps = search.per_feature ? find_gaps(host, &search, &gap_count) : NULL;
    if (!gaps)
        return false;
    size_t most = gap_count + 2 * (size_t)feature_count;
    double *bounds = ALLOCATE(host, double, most);
    *cuts = (Cuts){ALLOCATE_ZEROED(host, uint32_t, feature_count + 1),
                   .thresholds = ALLOCATE(host, Threshold, most)};
    if (!bounds || !cuts->first || !cuts->thresholds || !cut_all(host, &search, gaps, bounds, cuts))
        return false;
    cuts->on_device = (Bounds){UPLOAD(device, uint32_t, cuts->first, feature_count + 1),
                               UPLOAD(device, double, bounds, cuts->first[feature_count])};
    sample_release(&sample);
    RELEASE(host, gaps, bounds, search.per_feature);
    return cuts->on_device.first && cuts->on_device.bounds;
}
