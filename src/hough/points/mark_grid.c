#include "hough/points/mark_grid.h"

#include "engine/cpu.h"

static uint32_t bucket_of_mark(const MarkGrid *grid, const Mark *mark)
{
    return grid_bucket(grid, grid_line(grid, mark->at.x), grid_line(grid, mark->at.y));
}

bool mark_grid_build(Workspace *host, Marks marks, double cell, MarkGrid *grid)
{
    /* Even a few marks get many buckets, so that the cells of one walk seldom share one. */
    size_t buckets = (size_t)1 << bit_length(GREATER(marks.count, LARGE_SAMPLE));
    uint32_t *starts = ALLOCATE_ZEROED(host, uint32_t, buckets + 2);
    *grid =
        (MarkGrid){{ALLOCATE(host, Mark, marks.count), marks.count}, starts, buckets - 1, 1 / cell};
    if (!starts || !grid->marks.items)
        return false;
    for (uint32_t i = 0; i < marks.count && !STOPS_AT(i, host); i++)
        starts[bucket_of_mark(grid, &marks.items[i]) + 2]++;
    for (size_t bucket = 2; bucket < buckets + 2; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (uint32_t i = 0; i < marks.count && !STOPS_AT(i, host); i++)
        grid->marks.items[starts[bucket_of_mark(grid, &marks.items[i]) + 1]++] = marks.items[i];
    return is_running(host);
}

bool keep_one_per_cell(Workspace *host, void *items, uint32_t *count, size_t size, CellOf *cell_of,
                       double cell)
{
    size_t mask = ((size_t)2 << bit_length(*count + 1ULL)) - 1;
    uint64_t *keys = ALLOCATE_ZEROED(host, uint64_t, mask + 1);
    uint32_t kept = 0;
    for (uint32_t i = 0; keys && i < *count && !STOPS_AT(i, host); i++) {
        Vec2d place[2];
        cell_of((char *)items + i * size, cell, place);
        uint64_t key = 0;
        for (int k = 0; k < 4; k++)
            key = random_bits(key, (int64_t)floor(k % 2 ? place[k / 2].y : place[k / 2].x)) | 1;
        size_t slot = key >> 1 & mask;
        while (keys[slot] && keys[slot] != key)
            slot = (slot + 1) & mask;
        if (!keys[slot])
            memmove((char *)items + kept++ * size, (char *)items + i * size, size);
        keys[slot] = key;
    }
    *count = kept;
    RELEASE(host, keys);
    return is_running(host);
}
