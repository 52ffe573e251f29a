/* Turns a dataset and its cuts into the table of bytes that bin_steps.h describes. */
#include "gbdt/binning/cuts.h"

/* A matrix of this size stays in a GPU's cache, where reading a column across rows is cheap. */
#define GPU_CACHED_BYTES ((size_t)4 << 20)

/* How many bins the feature's column `part` has; 0 if there is no such column. */
static uint32_t bins_in_part(const Features *features, const Cuts *cuts, uint32_t feature,
                             uint32_t part)
{
    if (feature >= features->own_count)
        return part == 0 ? features->level_counts[feature - features->own_count] : 0;
    bool is_category = features->info[feature].is_category;
    uint32_t each = is_category ? COLUMN_BINS : COLUMN_CUTS;
    uint32_t all = is_category ? features->info[feature].category_count
                               : cuts->first[feature + 1] - cuts->first[feature];
    /* The first feature always has a column, so that a table is never without one. */
    return part * each < all || (part == 0 && (!is_category || feature == 0))
               ? LESSER(all - part * each, each) + (!is_category || all == 0)
               : 0;
}

static bool lay_out_columns(Workspace *host, const Features *features, const Cuts *cuts,
                            BinnedMatrix *binned)
{
    Bins *bins = &binned->bins;
    Scratch columns = {0};
    if (!(binned->first_column = ALLOCATE_ZEROED(host, uint32_t, features->count + 1)))
        return false;
    for (uint32_t feature = 0; feature < features->count; feature++) {
        for (uint32_t part = 0, count; (count = bins_in_part(features, cuts, feature, part));
             part++) {
            if (!(binned->columns = EXTEND(host, &columns, BinColumn, bins->column_count,
                                           bins->column_count + 1)))
                return false;
            binned->columns[bins->column_count++] = (BinColumn){feature, bins->slot_count, count};
            bins->slot_count += count + 1;
        }
        binned->first_column[feature + 1] = bins->column_count;
    }
    /* Rows are padded so that each touches as few 32-byte sectors of GPU memory as possible. */
    for (bins->row_bytes = 4; bins->row_bytes < LESSER(bins->column_count, COLUMNS_PER_BLOCK);)
        bins->row_bytes *= 2;
    bins->row_bytes = round_up(bins->column_count, bins->row_bytes);
    return true;
}

bool bin_dataset(Workspace *host, const Features *features, const Dataset *dataset,
                 const Cuts *cuts, BinnedMatrix *binned)
{
    Workspace *device = dataset->input->workspace;
    size_t rows = dataset->input->rows;
    *binned = (BinnedMatrix){.bins.rows = rows};
    if (!lay_out_columns(host, features, cuts, binned))
        return false;
    Bins *bins = &binned->bins;
    bins->columns = UPLOAD(device, BinColumn, binned->columns, bins->column_count);
    bins->by_row = ALLOCATE_ZEROED(device, uint8_t, rows * bins->row_bytes);
    if (!workspace_is_gpu(device) || rows * bins->row_bytes > GPU_CACHED_BYTES)
        bins->by_column = ALLOCATE_ZEROED(device, uint8_t, rows * bins->column_count);
    Binning binning = {dataset->values, cuts->on_device, features->on_device,
                       UPLOAD(device, uint32_t, binned->first_column, features->count + 1), *bins};
    return monitor_running(workspace_monitor(device)) &&
           RUN_PASS(device, bin_values, &binning, dataset->input);
}

static uint8_t *duplicate(Workspace *device, const uint8_t *bytes, size_t count)
{
    uint8_t *copy = bytes ? ALLOCATE(device, uint8_t, count) : NULL;
    return copy && workspace_copy(device, copy, bytes, count) ? copy : NULL;
}

bool bins_duplicate(Workspace *device, Bins *bins)
{
    bins->by_row = duplicate(device, bins->by_row, (size_t)bins->rows * bins->row_bytes);
    bins->by_column = duplicate(device, bins->by_column, (size_t)bins->rows * bins->column_count);
    return monitor_running(workspace_monitor(device));
}
