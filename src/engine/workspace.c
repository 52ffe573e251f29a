#include "engine/workspace.h"

#include <stdlib.h>

#include "engine/block.h"

/* Enough for all that the search of a picture of a few megapixels takes. */
#define MOST_SPARE_BYTES ((size_t)32 << 20)

struct Workspace {
    Device *device;
    Monitor *monitor;
    void *stream;
    pthread_mutex_t lock;
    Block *blocks;
    size_t bytes;
    size_t peak_bytes; /* since workspace_lap_bytes was last called */
    bool recycles;
    Block *spares[2]; /* released since workspace_recycle was last called, and before that */
    size_t spare_bytes;
};

Workspace *workspace_open(Device *device, Monitor *monitor)
{
    Workspace *workspace = calloc(1, sizeof *workspace);
    if (!workspace)
        return monitor_fail_for_memory(monitor);
    workspace->device = device;
    workspace->monitor = monitor;
    if (device->ops->open && !device->ops->open(workspace, &workspace->stream)) {
        free(workspace);
        return NULL;
    }
    pthread_mutex_init(&workspace->lock, NULL);
    return workspace;
}

static void free_older_spares(Workspace *workspace)
{
    for (Block *block = workspace->spares[1], *next; block; block = next) {
        next = block->next;
        workspace->spare_bytes -= block->bytes;
        block_let_go(block, workspace, true);
    }
    workspace->spares[1] = workspace->spares[0];
    workspace->spares[0] = NULL;
}

void workspace_recycle(Workspace *workspace)
{
    workspace->recycles = true;
    free_older_spares(workspace);
}

void workspace_close(Workspace *workspace)
{
    if (!workspace)
        return;
    workspace_release_all(workspace);
    while (workspace->spare_bytes > 0)
        free_older_spares(workspace);
    if (workspace->device->ops->close)
        workspace->device->ops->close(workspace);
    pthread_mutex_destroy(&workspace->lock);
    free(workspace);
}

Device *workspace_device(const Workspace *workspace)
{
    return workspace->device;
}

Monitor *workspace_monitor(const Workspace *workspace)
{
    return workspace->monitor;
}

void *workspace_stream(const Workspace *workspace)
{
    return workspace->stream;
}

size_t workspace_lap_bytes(Workspace *workspace)
{
    size_t peak = workspace->peak_bytes;
    workspace->peak_bytes = workspace->bytes;
    return peak;
}

bool memory_take(Monitor *monitor, Device *device, size_t bytes)
{
    Budget *budget = monitor_budget(monitor);
    if (budget)
        return budget->take(budget, monitor, device, bytes);
    if (device_reserve(device, bytes, device_limit(device)))
        return true;
    Error error = device_over_limit(device, bytes);
    return monitor_fail(monitor, &error);
}

bool memory_evict(Monitor *monitor, Device *device, uint64_t need)
{
    Budget *budget = monitor_budget(monitor);
    return budget && monitor_running(monitor) && budget->evict(budget, monitor, device, need);
}

/* Other programs may have left less of a card than our limit, so idle inputs make way. */
static void *ask_system(Workspace *workspace, size_t bytes, bool zeroed)
{
    Device *device = workspace->device;
    do {
        void *memory = device->ops->allocate(workspace, bytes, zeroed);
        if (memory)
            return memory;
    } while (workspace_is_gpu(workspace) && memory_evict(workspace->monitor, device, bytes));
    Error error = device_out_of_memory(device, bytes);
    monitor_fail(workspace->monitor, &error);
    return NULL;
}

static void add_block(Workspace *workspace, Block *block)
{
    pthread_mutex_lock(&workspace->lock);
    block->next = workspace->blocks;
    workspace->blocks = block;
    workspace->bytes += block->bytes;
    workspace->peak_bytes = GREATER(workspace->peak_bytes, workspace->bytes);
    pthread_mutex_unlock(&workspace->lock);
}

/* NULL if there is none of just that size. */
static Block *take_spare(Workspace *workspace, size_t bytes)
{
    Block *spare = NULL;
    pthread_mutex_lock(&workspace->lock);
    for (int age = 0; age < 2 && !spare; age++) {
        Block **link = &workspace->spares[age];
        while (*link && (*link)->bytes != bytes)
            link = &(*link)->next;
        if ((spare = *link)) {
            *link = spare->next;
            workspace->spare_bytes -= bytes;
        }
    }
    pthread_mutex_unlock(&workspace->lock);
    return spare;
}

static void *allocate(Workspace *workspace, size_t bytes, bool zeroed)
{
    Monitor *monitor = workspace->monitor;
    bytes = GREATER(bytes, 1);
    size_t footprint = workspace->device->ops->footprint(bytes);
    if (!monitor_running(monitor))
        return NULL;
    Block *block = workspace->recycles ? take_spare(workspace, bytes) : NULL;
    if (block) {
        add_block(workspace, block);
        return !zeroed || workspace_zero(workspace, block->memory, bytes) ? block->memory : NULL;
    }
    if (!memory_take(monitor, workspace->device, footprint))
        return NULL;
    block = malloc(sizeof *block);
    void *memory = block ? ask_system(workspace, bytes, zeroed) : monitor_fail_for_memory(monitor);
    if (!block || !memory) {
        free(block);
        memory_give_back(monitor_budget(monitor), workspace->device, footprint);
        return NULL;
    }
    *block =
        (Block){NULL, workspace->device, monitor_budget(monitor), memory, bytes, .lender = block};
    block->place = memory;
    block->owners = block->present = 1;
    pthread_mutex_init(&block->lock, NULL);
    add_block(workspace, block);
    return memory;
}

bool workspace_share(Workspace *workspace, Block *holding, const void *memory)
{
    const Block *held = *find_block(&holding, memory);
    if (!held)
        return !memory;
    Block *block = malloc(sizeof *block);
    if (!block)
        return monitor_fail_for_memory(workspace->monitor);
    *block = (Block){NULL, held->device, NULL, held->memory, held->bytes, .lender = held->lender};
    block->lender->owners++;
    block->lender->present++;
    add_block(workspace, block);
    return true;
}

void *workspace_allocate(Workspace *workspace, size_t bytes)
{
    return allocate(workspace, bytes, false);
}

void *workspace_allocate_zeroed(Workspace *workspace, size_t bytes)
{
    return allocate(workspace, bytes, true);
}

static void *allocate_for_arena(void *host, size_t bytes)
{
    return workspace_allocate_zeroed(host, bytes);
}

Arena arena_over(Workspace *host)
{
    return (Arena){allocate_for_arena, host};
}

bool workspace_zero(Workspace *workspace, void *memory, size_t bytes)
{
    return workspace->device->ops->zero(workspace, memory, bytes);
}

Chunk workspace_allocate_chunk(Workspace *workspace, uint32_t rows, int columns)
{
    void *memory = workspace_allocate(workspace, chunk_bytes(rows, columns, true));
    if (!memory)
        return (Chunk){0};
    Chunk chunk = chunk_over(memory, rows, columns, true);
    chunk.rows = rows;
    return chunk;
}

void workspace_release(Workspace *workspace, const void *memory)
{
    pthread_mutex_lock(&workspace->lock);
    Block **link = find_block(&workspace->blocks, memory);
    Block *block = *link;
    if (block) {
        *link = block->next;
        workspace->bytes -= block->bytes;
    }
    bool is_kept = block && workspace->recycles && block->owners == 1 &&
                   workspace->spare_bytes + block->bytes <= MOST_SPARE_BYTES;
    if (is_kept) {
        block->next = workspace->spares[0];
        workspace->spares[0] = block;
        workspace->spare_bytes += block->bytes;
    }
    pthread_mutex_unlock(&workspace->lock);
    if (block && !is_kept)
        block_let_go(block, workspace, true);
}

void workspace_release_each(Workspace *workspace, const void *const *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (blocks[i])
            workspace_release(workspace, blocks[i]);
}

void workspace_release_all_but(Workspace *workspace, const void *kept)
{
    for (Block *block = workspace->blocks, *next; block; block = next) {
        next = block->next;
        if (block->memory != kept)
            workspace_release(workspace, block->memory);
    }
}

void workspace_release_all(Workspace *workspace)
{
    workspace_release_all_but(workspace, NULL);
}

void *workspace_scratch(Workspace *workspace, Scratch *scratch, size_t bytes)
{
    if (scratch->memory && bytes <= scratch->bytes)
        return scratch->memory;
    RELEASE(workspace, scratch->memory);
    /* Grow by at least an eighth, so that slowly rising sizes do not allocate every time. */
    scratch->bytes = GREATER(bytes, scratch->bytes + scratch->bytes / 8);
    return scratch->memory = workspace_allocate(workspace, scratch->bytes);
}

void *workspace_extend(Workspace *workspace, Scratch *scratch, size_t kept, size_t bytes)
{
    if (scratch->memory && bytes <= scratch->bytes)
        return scratch->memory;
    Scratch larger = {workspace_allocate_zeroed(workspace, bytes + bytes / 4), bytes + bytes / 4};
    if (!larger.memory || !workspace_copy(workspace, larger.memory, scratch->memory, kept))
        return NULL;
    RELEASE(workspace, scratch->memory);
    *scratch = larger;
    return larger.memory;
}

void workspace_hand_over(Workspace *workspace, Block **holding)
{
    *holding = holding_join(workspace->blocks, *holding);
    workspace->blocks = NULL;
}

void *workspace_upload(Workspace *workspace, const void *from, size_t bytes)
{
    return workspace_download(workspace, workspace, from, bytes);
}

void *workspace_download(Workspace *workspace, Workspace *host, const void *from, size_t bytes)
{
    void *copy = workspace_allocate(host, bytes);
    return copy && workspace_copy(workspace, copy, from, bytes) ? copy : NULL;
}

bool workspace_copy(Workspace *workspace, void *to, const void *from, size_t bytes)
{
    const DeviceOps *ops = workspace->device->ops;
    return bytes == 0 ||
           (ops->copy_bytes ? ops->copy_bytes(workspace, to, from, bytes)
                            : ops->copy(workspace, &(Copy){to, bytes, from, bytes, bytes, 1}));
}

bool workspace_copy_rows(Workspace *workspace, Chunk *to, const Chunk *from, uint64_t first_row,
                         int columns)
{
    const DeviceOps *ops = workspace->device->ops;
    size_t cell = sizeof(Value);
    Copy values = {to->values,          to->stride * cell, from->values + first_row,
                   from->stride * cell, to->rows * cell,   columns};
    if (!ops->copy(workspace, &values))
        return false;
    return !from->nulls ||
           ops->copy(workspace, &(Copy){to->nulls, to->stride, from->nulls + first_row,
                                        from->stride, to->rows, columns});
}

bool workspace_accumulate(Workspace *workspace, uint32_t *numbers, size_t count, uint32_t *total)
{
    return workspace->device->ops->accumulate(workspace, numbers, count) &&
           workspace_copy(workspace, total, numbers + count - 1, sizeof *total);
}

bool workspace_accumulate_pairs(Workspace *workspace, int64_t *pairs, size_t count)
{
    return workspace->device->ops->accumulate_pairs(workspace, pairs, count);
}

bool workspace_sort_pairs(Workspace *workspace, uint64_t *keys, uint32_t *values, size_t count,
                          int bits)
{
    return count == 0 || workspace->device->ops->sort_pairs(workspace, keys, values, count, bits);
}

bool workspace_sort_unique(Workspace *workspace, uint64_t *keys, size_t *count, int bits)
{
    return workspace->device->ops->sort_unique(workspace, keys, count, bits);
}

bool workspace_finish(Workspace *workspace)
{
    return !workspace->device->ops->finish || workspace->device->ops->finish(workspace);
}
