/* Cuts many pieces from a few large allocations, which get huge pages. Thread-safe. */
#pragma once

#include <pthread.h>

#include "engine/workspace.h"

/* The pieces last until the workspace releases all that it holds. */
typedef struct Slabs {
    pthread_mutex_t lock;
    char *free;
    size_t room;
    size_t bytes_taken;
} Slabs;

#define MAX_SLAB_BYTES ((size_t)64 << 20)
#define NO_SLABS ((Slabs){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Aligned for any cell, and not zeroed. */
void *slabs_take(Slabs *slabs, Workspace *host, size_t bytes);
