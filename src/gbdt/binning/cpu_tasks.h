/* How a pass over the rows of a table is divided among CPU threads. */
#pragma once

#include "engine/cpu.h"

/* A small table is one chunk, so a chunk is several tasks. */
#define TASKS_PER_CHUNK 16

static inline Range task_rows(const Chunk *chunk, size_t task)
{
    return task_range(task % TASKS_PER_CHUNK, divide_up(chunk->rows, TASKS_PER_CHUNK), chunk->rows);
}
