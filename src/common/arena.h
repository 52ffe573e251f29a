/* How code that runs in both programs gets memory. */
#pragma once

#include "common/portable.h"

/* Gives zeroed memory that its owner frees all at once, or NULL. */
typedef struct Arena {
    void *(*allocate)(void *context, size_t bytes);
    void *context;
} Arena;

#define ARENA_ARRAY(arena, type, count)                                                            \
    ((type *)(arena)->allocate((arena)->context, sizeof(type) * (size_t)(count)))

typedef struct Names {
    const char **items;
    uint32_t count;
} Names;
