/*
 * Draws and sorts the sample of rows from which cuts.c takes quantiles.
 *
 * Sorting a whole table would take much time and memory, and a few hundred thousand rows place a
 * few hundred cuts well enough. A wide table gets fewer rows, to bound the number of values. A row
 * is drawn if a hash of its number is below a bound, so every device draws the same rows, whatever
 * the training's seed.
 */
#include "gbdt/binning/sample.h"

#include "gbdt/binning/order.h"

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

bool sample_take(Workspace *host, const Dataset *dataset, uint32_t feature_count,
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

Gap *sample_gaps(const Sample *sample, const uint32_t *places, size_t count)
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

void sample_release(const Sample *sample)
{
    RELEASE(sample->device, sample->values);
    RELEASE(sample->host, sample->first, sample->starts, sample->extents, sample->whole_extents,
            sample->rows, sample->weights);
}
