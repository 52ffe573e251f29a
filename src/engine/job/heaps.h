/* Keeps what an input's cells of text, lists and blobs point at. Readers copy side by side. */
#pragma once

#include "engine/job/stream.h"
#include "engine/slabs.h"

typedef struct Overflow Overflow;

typedef struct Heaps {
    Workspace *workspace; /* of its own, on the host */
    Stream *stream;       /* if the input has one, the memory comes from there */
    Slabs slabs;
    pthread_mutex_t lock;
    Overflow *overflows; /* whose chunks are still to come */
} Heaps;

/* For an input that has such cells. NULL on failure. */
Heaps *heaps_open(Workspace *host);

/* Frees all that it keeps. It may be called again. */
void heaps_close(Heaps *heaps);

/* Failure shows in the monitor, for both of these. */
void heaps_add_overflow(Heaps *heaps, const char *bytes, const OverflowNote *note);

/*
 * Turns the chunk's offsets into pointers, and returns the size of its overflow. In a stream, the
 * memory goes to `holding`, which must be empty.
 */
size_t heaps_keep(Heaps *heaps, const RowShape *shape, const Chunk *stored, const char *bytes,
                  size_t used, Block **holding);
