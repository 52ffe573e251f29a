#include "engine/input.h"

#include <stdlib.h>
#include <string.h>

#include "common/ordering.h"

#define CHUNK_ALIGNMENT 256
#define MAX_SLAB_BYTES ((size_t)32 << 20)

/* There are never more slabs than chunks, so the two lists grow together. */
static bool grow_lists(Input *input)
{
    size_t capacity = GREATER(2 * input->chunk_capacity, 16);
    Chunk *chunks = realloc(input->chunks, capacity * sizeof *chunks);
    if (chunks)
        input->chunks = chunks;
    void **slabs = realloc(input->slabs, capacity * sizeof *slabs);
    if (slabs)
        input->slabs = slabs;
    if (!chunks || !slabs)
        return monitor_fail_for_memory(workspace_monitor(input->workspace));
    input->chunk_capacity = capacity;
    return true;
}

/* A slab of an eighth of what is stored keeps the unused end of the last one small. */
static bool add_slab(Input *input, size_t chunk_size)
{
    size_t wanted = LESSER(input->stored_bytes / 8, MAX_SLAB_BYTES);
    size_t bytes = GREATER(wanted / chunk_size, 1) * chunk_size;
    input->slab_free = workspace_allocate(input->workspace, bytes);
    input->slab_room = input->slab_free ? bytes : 0;
    if (input->slab_free)
        input->slabs[input->slab_count++] = input->slab_free;
    return input->slab_free != NULL;
}

bool input_make_room(Input *input, const Chunk *model, Chunk *stored)
{
    bool with_nulls = model->nulls != NULL;
    size_t bytes = round_up(chunk_bytes(model->rows, input->columns, with_nulls), CHUNK_ALIGNMENT);
    if (input->chunk_count == input->chunk_capacity && !grow_lists(input))
        return false;
    if (bytes > input->slab_room && !add_slab(input, bytes))
        return false;

    *stored = chunk_over(input->slab_free, model->rows, input->columns, with_nulls);
    stored->rows = model->rows;
    stored->position = model->position;
    input->chunks[input->chunk_count++] = *stored;
    input->rows += model->rows;
    input->slab_free += bytes;
    input->slab_room -= bytes;
    input->stored_bytes += bytes;
    return true;
}

bool input_append(Input *input, const Chunk *chunk)
{
    Chunk stored;
    return input_make_room(input, chunk, &stored) &&
           workspace_copy_rows(input->workspace, &stored, chunk, 0, input->columns);
}

static int by_position(const void *left, const void *right)
{
    const Chunk *a = left;
    const Chunk *b = right;
    return COMPARE(a->position, b->position);
}

void input_put_in_order(Input *input)
{
    if (input->chunk_count > 0)
        qsort(input->chunks, input->chunk_count, sizeof(Chunk), by_position);
    uint64_t rows = 0;
    for (size_t i = 0; i < input->chunk_count; i++) {
        input->chunks[i].first_row = rows;
        rows += input->chunks[i].rows;
    }
}

bool input_seal(Input *input)
{
    if (input->chunk_count == 0)
        return true;
    input_put_in_order(input);
    input->device_chunks =
        workspace_upload(input->workspace, input->chunks, input->chunk_count * sizeof(Chunk));
    return input->device_chunks != NULL;
}

static void forget_rows(Input *input)
{
    memset(&input->rows, 0, offsetof(Input, shape) - offsetof(Input, rows));
}

bool input_move(Input *input, Workspace *to)
{
    if (input->workspace == to)
        return true;
    Input old = *input;
    forget_rows(input);
    input->workspace = to;
    bool done = true;
    for (size_t i = 0; done && i < old.chunk_count; i++)
        done = input_append(input, &old.chunks[i]);
    input_release(&old);
    return done;
}

bool input_read_row(const Input *input, uint64_t number, Chunk *row)
{
    const Chunk *chunk = input->chunks;
    while (number >= chunk->first_row + chunk->rows)
        chunk++;
    row->rows = 1;
    memset(row->nulls, 0, row->stride * input->columns);
    return workspace_copy_rows(input->workspace, row, chunk, number - chunk->first_row,
                               input->columns);
}

void input_release(Input *input)
{
    for (size_t i = 0; i < input->slab_count; i++)
        workspace_release(input->workspace, input->slabs[i]);
    RELEASE(input->workspace, input->device_chunks);
    free(input->chunks);
    free(input->slabs);
    forget_rows(input);
}
