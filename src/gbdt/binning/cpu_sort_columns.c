/*
 * Sorting plain columns on the CPU. One thread sorts each feature, within its cache, which takes a
 * tenth of the memory that sorting all values together does.
 */
#include "engine/threads.h"
#include "gbdt/binning/order.h"

#define TILE_ROWS 1024

/* One pass counts each chunk's values, and another writes their keys. */
typedef struct ColumnSort {
    const Input *input;
    const Values *values;
    uint64_t draws_below;
    uint32_t *places; /* for each chunk and feature: a count, then where those keys go */
    uint32_t *first;
    uint64_t *keys; /* NULL while counting */
} ColumnSort;

static void list_chunk(const void *context, size_t task)
{
    const ColumnSort sort = *(const ColumnSort *)context;
    const Chunk chunk = sort.input->chunks[task];
    uint32_t feature_count = sort.values->scalar_count;
    uint32_t *places = sort.places + task * feature_count;
    uint32_t rows[TILE_ROWS] = {0};
    for (uint32_t begin = 0; begin < chunk.rows; begin += TILE_ROWS) {
        size_t taken = 0;
        for (uint32_t row = begin; row < LESSER(begin + TILE_ROWS, chunk.rows); row++) {
            rows[taken] = row;
            taken += is_drawn(chunk.first_row + row, sort.draws_below);
        }
        for (uint32_t feature = 0; feature < feature_count; feature++) {
            int column = sort.values->columns[feature];
            uint32_t place = places[feature];
            for (size_t i = 0; i < taken; i++) {
                double value = scalar_value(&chunk, column, rows[i]);
                if (sort.keys && !isnan(value))
                    sort.keys[place] = order_key(value);
                place += !isnan(value);
            }
            places[feature] = place;
        }
    }
}

static void sort_feature(const void *context, size_t feature)
{
    const ColumnSort *sort = context;
    uint64_t *keys = sort->keys + sort->first[feature];
    size_t count = sort->first[feature + 1] - sort->first[feature];
    if (!workspace_sort_pairs(sort->input->workspace, keys, NULL, count, 64))
        return;
    for (size_t i = 0; i < count; i++)
        keys[i] = bits_of_double(value_of_key(keys[i]));
}

bool cpu_sort_columns(const Input *input, const Values *values, double share, SortedValues *sorted)
{
    Workspace *device = input->workspace;
    Monitor *monitor = workspace_monitor(device);
    size_t features = values->scalar_count;
    ColumnSort sort = {input, values, draws_for_share(share),
                       ALLOCATE_ZEROED(device, uint32_t, input->chunk_count * features),
                       .first = ALLOCATE(device, uint32_t, features + 1)};
    if (!sort.places || !sort.first ||
        !parallel_for(monitor, input->chunk_count, list_chunk, &sort))
        return false;
    uint32_t count = 0;
    for (size_t feature = 0; feature < features && monitor_running(monitor); feature++) {
        sort.first[feature] = count;
        for (size_t chunk = 0; chunk < input->chunk_count; chunk++) {
            uint32_t own = sort.places[chunk * features + feature];
            sort.places[chunk * features + feature] = count;
            count += own;
        }
    }
    sort.first[features] = count;
    sort.keys = ALLOCATE(device, uint64_t, count);
    bool done = sort.keys && parallel_for(monitor, input->chunk_count, list_chunk, &sort) &&
                parallel_for(monitor, features, sort_feature, &sort);
    *sorted = (SortedValues){count, sort.first, .values = (double *)sort.keys};
    RELEASE(device, sort.places);
    return done;
}
