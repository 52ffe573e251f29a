#include "gbdt/binning/sample.h"

#include "gbdt/binning/order.h"

#define SAMPLE_ROWS 262144
#define LEAST_SAMPLE_ROWS 16384
#define SAMPLE_VALUES 16777216

static double share_to_sample(double rows, double present_values)
{
    double share = LESSER(SAMPLE_ROWS / rows,
                          GREATER(SAMPLE_VALUES / (present_values + 1), LEAST_SAMPLE_ROWS / rows));
    return LESSER(share, MAX_ENTRIES / (present_values + 1));
}

static bool download_outline(const Dataset *dataset, const SortedValues *sorted,
                             uint32_t feature_count, bool is_whole, Sample *sample)
{
    Workspace *device = sample->device;
    Workspace *host = sample->host;
    size_t words = divide_up(sorted->count, 32);
    Outline outline = {*sorted, ALLOCATE(device, uint32_t, words),
                       ALLOCATE(device, Extent, feature_count)};
    Widening widening = {dataset->values, outline.extents, ALLOCATE(device, Extent, feature_count)};
    bool done =
        outline.starts && outline.extents && widening.whole &&
        RUN_PASS(device, flag_starts, &outline, words) &&
        RUN_PASS(device, take_extent, &outline, feature_count) &&
        workspace_copy(device, widening.whole, outline.extents, feature_count * sizeof(Extent)) &&
        (is_whole || RUN_PASS(device, widen_extent, &widening, dataset->input)) &&
        (sample->first = DOWNLOAD(device, host, uint32_t, sorted->first, feature_count + 1)) &&
        (sample->starts = DOWNLOAD(device, host, uint32_t, outline.starts, words)) &&
        (sample->extents = DOWNLOAD(device, host, Extent, outline.extents, feature_count)) &&
        (sample->whole_extents = DOWNLOAD(device, host, Extent, widening.whole, feature_count));
    RELEASE(device, outline.starts, outline.extents, widening.whole);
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
                download_outline(dataset, &sorted, feature_count, share >= 1, sample);
    RELEASE(device, sorted.first, sorted.rows, sorted.features);
    return done;
}

Gap *sample_gaps(const Sample *sample, const uint32_t *places, size_t count)
{
    Workspace *device = sample->device;
    Picking picking = {sample->values, UPLOAD(device, uint32_t, places, count),
                       ALLOCATE(device, Gap, count)};
    Gap *gaps = picking.places && picking.gaps && RUN_PASS(device, pick_gap, &picking, count)
                    ? DOWNLOAD(device, sample->host, Gap, picking.gaps, count)
                    : NULL;
    RELEASE(device, picking.places, picking.gaps);
    return gaps;
}

void sample_release(const Sample *sample)
{
    RELEASE(sample->device, sample->values);
    RELEASE(sample->host, sample->first, sample->starts, sample->extents, sample->whole_extents,
            sample->rows, sample->weights);
}
