#include "engine/job/heaps.h"

#include <string.h>

/* Its bytes are followed by zeros, which make an empty string, list or blob. */
typedef struct Heap {
    char *memory;
    size_t bytes;
} Heap;

struct Overflow {
    Overflow *next;
    uint64_t position;
    Heap heap;
    size_t received;
    Block *holding; /* in a stream: its heap, and then itself */
};

Heaps *heaps_open(Workspace *host)
{
    Heaps *heaps = ALLOCATE(host, Heaps, 1);
    if (heaps)
        *heaps = (Heaps){workspace_open(workspace_device(host), workspace_monitor(host)),
                         .slabs = NO_SLABS, .lock = PTHREAD_MUTEX_INITIALIZER};
    return heaps && heaps->workspace ? heaps : NULL;
}

void heaps_close(Heaps *heaps)
{
    if (!heaps)
        return;
    for (Overflow *overflow; heaps->stream && (overflow = heaps->overflows);
         holding_release(overflow->holding))
        heaps->overflows = overflow->next;
    workspace_close(heaps->workspace);
    heaps->workspace = NULL;
}

static void *allocate(Heaps *heaps, size_t bytes, Block **holding)
{
    return heaps->stream ? stream_allocate(heaps->stream, bytes, holding)
                         : slabs_take(&heaps->slabs, heaps->workspace, bytes);
}

static Heap allocate_heap(Heaps *heaps, size_t used, Block **holding)
{
    size_t bytes = round_up(used, sizeof(NumberList));
    char *memory = allocate(heaps, bytes + sizeof(NumberList), holding);
    if (memory)
        memset(memory + used, 0, bytes + sizeof(NumberList) - used);
    return (Heap){memory, bytes};
}

/* An offset or a length that is out of bounds gives the empty value that follows the heap. */
static void point_into_heap(Value *cell, CellKind kind, Heap heap)
{
    size_t offset = LESSER((uint64_t)cell->integer, heap.bytes);
    if (kind == CELL_TEXT) {
        cell->text = heap.memory + offset;
    } else if (kind == CELL_LIST) {
        offset = round_up(offset, sizeof(NumberList));
        cell->list = (NumberList *)(heap.memory + offset);
        if (cell->list->count >= GREATER((heap.bytes - offset) / sizeof(double), 1))
            cell->list = (NumberList *)(heap.memory + heap.bytes);
    } else {
        offset = round_up(offset, sizeof(Blob));
        cell->blob = (const Blob *)(heap.memory + offset);
        if (blob_size(cell->blob->length) > heap.bytes - offset)
            cell->blob = (const Blob *)(heap.memory + heap.bytes);
    }
}

/* Whoever takes an overflow off the list is the only one to write to it. */
static Overflow *take_overflow(Heaps *heaps, uint64_t position)
{
    pthread_mutex_lock(&heaps->lock);
    Overflow **link = &heaps->overflows;
    while (*link && (*link)->position != position)
        link = &(*link)->next;
    Overflow *overflow = *link;
    if (overflow)
        *link = overflow->next;
    pthread_mutex_unlock(&heaps->lock);
    return overflow;
}

size_t heaps_keep(Heaps *heaps, const RowShape *shape, const Chunk *stored, const char *bytes,
                  size_t used, Block **holding)
{
    const Overflow *overflow = take_overflow(heaps, stored->position);
    if (overflow && holding)
        *holding = overflow->holding;
    if (overflow && overflow->received != overflow->heap.bytes) {
        monitor_fail_protocol(workspace_monitor(heaps->workspace), "chunk");
        return 0;
    }
    Heap heap = allocate_heap(heaps, used, holding);
    if (!heap.memory)
        return 0;
    memcpy(heap.memory, bytes, used);
    for (int column = 0; column < shape->columns; column++) {
        CellKind kind = shape->kinds[column];
        Heap home = kind == CELL_BLOB && overflow ? overflow->heap : heap;
        for (uint32_t row = 0; kind != CELL_NUMBER && row < stored->rows; row++)
            point_into_heap(chunk_value(stored, column, row), kind, home);
    }
    return overflow ? overflow->heap.bytes : 0;
}

static Overflow *begin_overflow(Heaps *heaps, const OverflowNote *note)
{
    if (heaps->stream &&
        !stream_admit_overflow(heaps->stream, round_up(note->total_bytes, sizeof(Value))))
        return NULL;
    Block *holding = NULL;
    Heap heap = allocate_heap(heaps, note->total_bytes, &holding);
    Overflow *overflow = heap.memory ? allocate(heaps, sizeof *overflow, &holding) : NULL;
    if (overflow)
        *overflow = (Overflow){.position = note->position, .heap = heap, .holding = holding};
    else
        holding_release(holding);
    return overflow;
}

void heaps_add_overflow(Heaps *heaps, const char *bytes, const OverflowNote *note)
{
    Overflow *overflow = take_overflow(heaps, note->position);
    if (!overflow && !(overflow = begin_overflow(heaps, note)))
        return;
    if (note->bytes > overflow->heap.bytes - overflow->received) {
        monitor_fail_protocol(workspace_monitor(heaps->workspace), "overflow");
        holding_release(overflow->holding);
        return;
    }
    memcpy(overflow->heap.memory + overflow->received, bytes, note->bytes);
    overflow->received += note->bytes;
    pthread_mutex_lock(&heaps->lock);
    overflow->next = heaps->overflows;
    heaps->overflows = overflow;
    pthread_mutex_unlock(&heaps->lock);
}
