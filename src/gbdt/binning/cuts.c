#include "gbdt/binning/cuts.h"

#include "engine/threads.h"
#include "gbdt/binning/sample.h"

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

/* One feature's cuts: first as places in the sample, and then as numbers. */
typedef struct Cutter {
    uint32_t *places;
    uint32_t place_count;
    bool at_quantiles; /* or else between all values */
    const Gap *gaps;   /* for each place */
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

/* The weight of the run of equal values at `*place`, which moves to its end. */
PORTABLE double weigh_run(const Sample *sample, size_t *place, size_t end)
{
    double weight = 0;
    do
        weight += sample->rows ? sample->weights[sample->rows[*place]] : 1;
    while (++*place < end && !sample_starts_run(sample, *place));
    return weight;
}

/* A value can fill only one bin, however common it is. Returns a bin's weight, given that. */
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
        if (heaviest_light <= cap || pass == MOST_CAPPING_PASSES)
            return cap;
    }
}

/* Each bin aims at an equal share of the weight that is left. */
static void place_at_quantiles(Cutter *cutter, const Sample *sample, Range own, uint32_t bins)
{
    double left;
    double cap = find_bin_weight(sample, own, bins, &left);
    double filled = 0;
    for (size_t run = own.begin, end = run; run < own.end && bins > 1; run = end) {
        double weight = weigh_run(sample, &end, own.end);
        weight = LESSER(weight, cap);
        if (filled > 0 && weight > 0 && (filled + weight / 2) * bins > left) {
            cutter->places[cutter->place_count++] = run;
            left -= filled;
            filled = 0;
            bins--;
        }
        filled += weight;
    }
}

/* The whole table's least and greatest values join the sample's, so a rare flag is not lost. */
typedef struct Fringes {
    Gap low;
    Gap high;
} Fringes;

static Fringes fringes_of(const Sample *sample, size_t feature)
{
    Extent whole = sample->whole_extents[feature];
    Extent own = sample->extents[feature];
    if (!whole.above)
        return (Fringes){{0, 0}, {0, 0}};
    double least = value_of_key(~whole.below);
    double greatest = value_of_key(whole.above);
    return own.above
               ? (Fringes){{least, value_of_key(~own.below)}, {value_of_key(own.above), greatest}}
               : (Fringes){{least, greatest}, {0, 0}};
}

typedef struct Cutting {
    Sample sample;
    const Trait *traits;
    uint32_t feature_count;
    uint32_t max_bins;
    Cutter *cutters;
} Cutting;

static void place_cuts(const void *context, size_t feature, unsigned lane)
{
    (void)lane;
    const Cutting *cutting = context;
    const Sample *sample = &cutting->sample;
    if (cutting->traits[feature].is_category)
        return;
    Cutter *cutter = &cutting->cutters[feature];
    Range own = {sample->first[feature], sample->first[feature + 1]};
    Fringes fringes = fringes_of(sample, feature);
    size_t distinct =
        1 + (fringes.low.below < fringes.low.above) + (fringes.high.below < fringes.high.above);
    for (size_t place = own.begin + 1; place < own.end && distinct <= cutting->max_bins; place++)
        if (sample_starts_run(sample, place)) {
            cutter->places[cutter->place_count++] = place;
            distinct++;
        }
    cutter->at_quantiles = distinct > cutting->max_bins;
    if (cutter->at_quantiles) {
        cutter->place_count = 0;
        place_at_quantiles(cutter, sample, own, cutting->max_bins);
    }
}

static void cut_in_gap(Cutter *cutter, Gap gap)
{
    if (gap.below < gap.above)
        add_cut(cutter, threshold_between(gap.below, gap.above));
}

static void make_cuts(const void *context, size_t feature, unsigned lane)
{
    (void)lane;
    const Cutting *cutting = context;
    if (cutting->traits[feature].is_category)
        return;
    Cutter *cutter = &cutting->cutters[feature];
    const Gap *gaps = cutter->gaps;
    Fringes fringes = fringes_of(&cutting->sample, feature);
    if (cutter->at_quantiles) {
        for (uint32_t i = 0; i < cutter->place_count; i++)
            add_cut(cutter, quantile_threshold(i ? gaps[i - 1].above : fringes.low.above,
                                               gaps[i].below, gaps[i].above));
        return;
    }
    cut_in_gap(cutter, fringes.low);
    for (uint32_t i = 0; i < cutter->place_count; i++)
        cut_in_gap(cutter, gaps[i]);
    cut_in_gap(cutter, fringes.high);
}

/* Each feature is given room for the most places that it can have, and the room is then closed. */
static Gap *find_gaps(Workspace *host, const Cutting *cutting, size_t *count)
{
    const uint32_t *first = cutting->sample.first;
    size_t features = cutting->feature_count;
    uint32_t *places =
        ALLOCATE(host, uint32_t, LESSER(features * cutting->max_bins, first[features]));
    if (!places)
        return NULL;
    for (size_t i = 0, next = 0; i < features; i++) {
        cutting->cutters[i] = (Cutter){.places = places + next};
        next += LESSER(cutting->max_bins, first[i + 1] - first[i]);
    }
    if (!parallel_for(workspace_monitor(host), features, place_cuts, cutting))
        return NULL;
    *count = 0;
    for (const Cutter *cutter = cutting->cutters; cutter < cutting->cutters + features; cutter++) {
        memmove(places + *count, cutter->places, cutter->place_count * sizeof *places);
        *count += cutter->place_count;
    }
    Gap *gaps = sample_gaps(&cutting->sample, places, *count);
    RELEASE(host, places);
    return gaps;
}

/* Likewise for the cuts, of which the fringes may add two. */
static bool cut_all(Monitor *monitor, const Cutting *cutting, const Gap *gaps, double *bounds,
                    Cuts *cuts)
{
    for (size_t i = 0, places = 0; i < cutting->feature_count; i++) {
        Cutter *cutter = &cutting->cutters[i];
        cutter->gaps = gaps + places;
        cutter->thresholds = cuts->thresholds + places + 2 * i;
        cutter->bounds = bounds + places + 2 * i;
        places += cutter->place_count;
    }
    if (!parallel_for(monitor, cutting->feature_count, make_cuts, cutting))
        return false;
    for (uint32_t i = 0; i < cutting->feature_count; i++) {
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
    Sample sample;
    if (!sample_take(host, dataset, feature_count, present_values, &sample))
        return false;
    Cutting cutting = {sample, traits, feature_count, max_bins,
                       ALLOCATE(host, Cutter, feature_count)};
    size_t gap_count;
    Gap *gaps = cutting.cutters ? find_gaps(host, &cutting, &gap_count) : NULL;
    if (!gaps)
        return false;
    size_t most = gap_count + 2 * (size_t)feature_count;
    double *bounds = ALLOCATE(host, double, most);
    *cuts = (Cuts){ALLOCATE_ZEROED(host, uint32_t, feature_count + 1),
                   .thresholds = ALLOCATE(host, Threshold, most)};
    if (!bounds || !cuts->first || !cuts->thresholds ||
        !cut_all(workspace_monitor(host), &cutting, gaps, bounds, cuts))
        return false;
    cuts->on_device = (Bounds){UPLOAD(device, uint32_t, cuts->first, feature_count + 1),
                               UPLOAD(device, double, bounds, cuts->first[feature_count])};
    sample_release(&sample);
    RELEASE(host, gaps, bounds, cutting.cutters);
    return cuts->on_device.first && cuts->on_device.bounds;
}
