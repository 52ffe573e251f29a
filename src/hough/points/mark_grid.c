#include "hough/points/mark_grid.h"

#define LEAST_BUCKETS 1024 /* so that the cells of one walk seldom share a bucket */

static uint32_t bucket_of_mark(const MarkGrid *grid, const Mark *mark)
{
    return grid_bucket(grid, grid_line(grid, mark->at.x), grid_line(grid, mark->at.y));
}

bool mark_grid_build(Workspace *host, Marks marks, double cell, MarkGrid *grid)
{
    size_t buckets = (size_t)1 << bit_length(GREATER(marks.count, LEAST_BUCKETS));
    uint32_t *starts = ALLOCATE_ZEROED(host, uint32_t, buckets + 2);
    *grid =
        (MarkGrid){{ALLOCATE(host, Mark, marks.count), marks.count}, starts, buckets - 1, 1 / cell};
    if (!starts || !grid->marks.items)
        return false;
    for (uint32_t i = 0; i < marks.count; i++) {
        if (i % MARKS_PER_CHECK == 0 && !is_running(host))
            return false;
        starts[bucket_of_mark(grid, &marks.items[i]) + 2]++;
    }
    for (size_t bucket = 2; bucket < buckets + 2; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (uint32_t i = 0; i < marks.count; i++) {
        if (i % MARKS_PER_CHECK == 0 && !is_running(host))
            return false;
        uint32_t place = starts[bucket_of_mark(grid, &marks.items[i]) + 1]++;
        grid->marks.items[place] = marks.items[i];
    }
    return true;
}

bool mark_grid_send(Workspaces spaces, const MarkGrid *grid, MarkGrid *sent)
{
    *sent = *grid;
    if (!workspace_is_gpu(spaces.device))
        return true;
    sent->marks.items = UPLOAD(spaces.device, Mark, grid->marks.items, grid->marks.count);
    sent->starts = UPLOAD(spaces.device, uint32_t, grid->starts, (size_t)grid->mask + 2);
    return sent->marks.items && sent->starts;
}

bool cell_set_open(Workspace *host, uint32_t most, CellSet *set)
{
    size_t slots = (size_t)2 << bit_length(most + 1ULL);
    *set = (CellSet){ALLOCATE_ZEROED(host, uint64_t, slots), slots - 1};
    return set->keys != NULL;
}

bool cell_set_add(CellSet *set, Vec2d first, Vec2d second)
{
    const double coordinates[] = {first.x, first.y, second.x, second.y};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(coordinates); i++)
        key = random_bits(key, (int64_t)floor(coordinates[i])) | 1;
    size_t slot = key >> 1 & set->mask;
    while (set->keys[slot] && set->keys[slot] != key)
        slot = (slot + 1) & set->mask;
    bool is_new = set->keys[slot] == 0;
    set->keys[slot] = key;
    return is_new;
}
