/* The rows of a job, kept as chunks in the memory of the device that will work on them. */
#pragma once

#include "engine/workspace.h"

BEGIN_C_LINKAGE

typedef struct Input {
    Workspace *workspace;
    int columns;
    uint64_t rows;
    Chunk *chunks; /* this list is in host memory */
    size_t chunk_count;
    size_t chunk_capacity;
    const Chunk *device_chunks; /* the same list on the device, from input_seal */

    /* Chunks are cut from slabs, since each allocation on a GPU is a call into the driver. */
    void **slabs;
    size_t slab_count;
    char *slab_free;
    size_t slab_room;
    size_t stored_bytes;
} Input;

/* Makes room for a chunk like `model`. The caller then copies the rows into `stored`. */
bool input_make_room(Input *input, const Chunk *model, Chunk *stored);
bool input_append(Input *input, const Chunk *chunk);

/* Once all chunks have come, both put them in table order. Sealing also lists them on the device.
 */
void input_put_in_order(Input *input);
bool input_seal(Input *input);

/* How many chunks come from the first source, once they are in order. */
size_t input_first_source_chunks(const Input *input);

/* Moves the second source's rows out of a sealed input, into one that can outlive it. */
bool input_split(Input *input, Input *second);

/* Copies one row of a sealed input into `row`, a host chunk with nulls. */
bool input_read_row(const Input *input, uint64_t number, Chunk *row);

void input_release(Input *input);

END_C_LINKAGE
