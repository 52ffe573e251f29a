/* Keeps what a job's cells of text, lists and blobs point at. Readers copy side by side. */
#include <string.h>

#include "engine/device/devices.h"
#include "engine/job/job_internal.h"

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

bool job_open_heaps(Job *job)
{
    if (!job->heaps)
        job->heaps = workspace_open(devices_cpu(), job->monitor);
    return job->heaps != NULL;
}

static void *allocate(Job *job, size_t bytes, Block **holding)
{
    return job->stream ? stream_allocate(job, bytes, holding)
                       : slabs_take(&job->heap_slabs, job->heaps, bytes);
}

static Heap allocate_heap(Job *job, size_t used, Block **holding)
{
    size_t bytes = round_up(used, sizeof(NumberList));
    char *memory = allocate(job, bytes + sizeof(NumberList), holding);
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
static Overflow *take_overflow(Job *job, uint64_t position)
{
    pthread_mutex_lock(&job->input_lock);
    Overflow **link = &job->overflows;
    while (*link && (*link)->position != position)
        link = &(*link)->next;
    Overflow *overflow = *link;
    if (overflow)
        *link = overflow->next;
    pthread_mutex_unlock(&job->input_lock);
    return overflow;
}

size_t job_keep_heap(Job *job, const Chunk *stored, const char *bytes, size_t used, Block **holding)
{
    const Overflow *overflow = take_overflow(job, stored->position);
    if (overflow && holding)
        *holding = overflow->holding;
    if (overflow && overflow->received != overflow->heap.bytes) {
        job_fail_protocol(job, "chunk");
        return 0;
    }
    Heap heap = allocate_heap(job, used, holding);
    if (!heap.memory)
        return 0;
    memcpy(heap.memory, bytes, used);
    const RowShape *shape = &job->order.input;
    for (int column = 0; column < shape->columns; column++) {
        CellKind kind = shape->kinds[column];
        Heap home = kind == CELL_BLOB && overflow ? overflow->heap : heap;
        for (uint32_t row = 0; kind != CELL_NUMBER && row < stored->rows; row++)
            point_into_heap(chunk_value(stored, column, row), kind, home);
    }
    return overflow ? overflow->heap.bytes : 0;
}

void job_release_overflows(Job *job)
{
    for (Overflow *overflow; (overflow = job->overflows); holding_release(overflow->holding))
        job->overflows = overflow->next;
}

static Overflow *begin_overflow(Job *job, const OverflowNote *note)
{
    if (job->stream && !stream_admit_overflow(job, round_up(note->total_bytes, sizeof(Value))))
        return NULL;
    Block *holding = NULL;
    Heap heap = allocate_heap(job, note->total_bytes, &holding);
    Overflow *overflow = heap.memory ? allocate(job, sizeof *overflow, &holding) : NULL;
    if (overflow)
        *overflow = (Overflow){.position = note->position, .heap = heap, .holding = holding};
    else
        holding_release(holding);
    return overflow;
}

static void copy_overflow(Job *job, const Buffer *buffer, const OverflowNote *note)
{
    Overflow *overflow = take_overflow(job, note->position);
    if (!overflow && !(overflow = begin_overflow(job, note)))
        return;
    if (note->bytes > overflow->heap.bytes - overflow->received) {
        job_fail_protocol(job, "overflow");
        holding_release(overflow->holding);
        return;
    }
    memcpy(overflow->heap.memory + overflow->received, slot_start(buffer->memory, note->slot),
           note->bytes);
    overflow->received += note->bytes;
    pthread_mutex_lock(&job->input_lock);
    overflow->next = job->overflows;
    job->overflows = overflow;
    pthread_mutex_unlock(&job->input_lock);
}

void job_add_overflow(Job *job, const Buffer *buffer, const OverflowNote *note)
{
    pthread_mutex_lock(&job->input_lock);
    if ((job->algorithm->take_rows ? !stream_is_open(job) : job->input_closed) ||
        note->slot >= SLOT_COUNT || note->bytes > SLOT_BYTES ||
        note->total_bytes > MAX_COLUMNS * blob_size(UINT32_MAX))
        job_fail_protocol(job, "overflow");
    bool copying = monitor_running(job->monitor) && job_open_heaps(job);
    job->copies_under_way += copying;
    pthread_mutex_unlock(&job->input_lock);
    if (copying) {
        copy_overflow(job, buffer, note);
        job->copies_under_way--;
    }
}
