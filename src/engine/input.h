/*
 * One of a job's inputs: a value, or rows. Rows are kept as chunks in the memory of the device that
 * will work on them.
 */
#pragma once

#include "engine/workspace.h"

BEGIN_C_LINKAGE

/* The strings of an input in byte order. Each cell of text holds a place in here. */
typedef struct Dictionary {
    const char **words;
    size_t count;
    size_t longest;
    const char *text; /* where the words lie, one after another */
    size_t text_bytes;
} Dictionary;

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

    /* These outlast input_release. */
    const RowShape *shape;        /* NULL unless rows were given */
    const Dictionary *dictionary; /* NULL unless they have text */
    double expected_rows;
    const PartKey *parts; /* of the whole input, if later versions may be derived from this one */
    uint32_t part_count;
    const char *value; /* NULL unless one was given; aligned for any cell, and followed by a NUL */
    size_t value_bytes;
} Input;

/* Makes room for a chunk like `model`. The caller then copies the rows into `stored`. */
bool input_make_room(Input *input, const Chunk *model, Chunk *stored);
bool input_append(Input *input, const Chunk *chunk);

/* Once all chunks have come, both put them in table order. Sealing also lists them on the device.
 */
void input_put_in_order(Input *input);
bool input_seal(Input *input);

/* Moves the rows from the host to another workspace. */
bool input_move(Input *input, Workspace *to);

/* Copies one row of a sealed input into `row`, a host chunk with nulls. */
bool input_read_row(const Input *input, uint64_t number, Chunk *row);

void input_release(Input *input);

END_C_LINKAGE
