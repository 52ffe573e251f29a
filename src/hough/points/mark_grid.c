#include "hough/points/mark_grid.h"

#define MARKS_PER_CHECK ((uint32_t)1 << 18)

static uint32_t bucket_of_mark(const MarkGrid *grid, const Mark *mark)
{
    return grid_bucket(grid, grid_line(grid, mark->at.x), grid_line(grid, mark->at.y));
}

bool mark_grid_build(Workspace *host, Marks marks, double cell, MarkGrid *grid, uint32_t *sources)
{
    size_t buckets = (size_t)1 << LESSER(bit_length(GREATER(marks.count, 1024)), 31);
    uint32_t *starts = ALLOCATE_ZEROED(host, uint32_t, buckets + 2);
    *grid =
        (MarkGrid){{ALLOCATE(host, Mark, marks.count), marks.count}, starts, buckets - 1, 1 / cell};
    if (!starts || !grid->marks.items)
        return false;
    for (uint32_t i = 0; i < marks.count; i++) {
        if (i % MARKS_PER_CHECK == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        starts[bucket_of_mark(grid, &marks.items[i]) + 2]++;
    }
    for (size_t bucket = 2; bucket < buckets + 2; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (uint32_t i = 0; i < marks.count; i++) {
        if (i % MARKS_PER_CHECK == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        uint32_t place = starts[bucket_of_mark(grid, &marks.items[i]) + 1]++;
        grid->marks.items[place] = marks.items[i];
        if (sources)
            sources[place] = i;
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

bool marks_thin(Workspace *host, Marks marks, double cell, Marks *thinned)
{
    const MarkGrid grid = {.cells_per_unit = 1 / cell};
    size_t mask = ((size_t)2 << bit_length(marks.count)) - 1;
    uint64_t *seen = ALLOCATE_ZEROED(host, uint64_t, mask + 1);
    *thinned = (Marks){ALLOCATE(host, Mark, marks.count), 0};
    if (!seen || !thinned->items)
        return false;
    for (uint32_t i = 0; i < marks.count; i++) {
        if (i % MARKS_PER_CHECK == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        const Mark *mark = &marks.items[i];
        uint64_t sixteenth = dot(mark->normal, mark->normal) > 0
                                 ? bearing_of(mark->normal.x, mark->normal.y) >> 12
                                 : 16;
        uint64_t row = random_bits(sixteenth, grid_line(&grid, mark->at.y));
        uint64_t key = random_bits(row, grid_line(&grid, mark->at.x)) | 1;
        size_t slot = key >> 1 & mask;
        while (seen[slot] && seen[slot] != key)
            slot = (slot + 1) & mask;
        if (!seen[slot])
            thinned->items[thinned->count++] = *mark;
        seen[slot] = key;
    }
    RELEASE(host, seen);
    return true;
}
