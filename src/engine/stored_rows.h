/* The result of an Algorithm without `next_rows`: all its rows, which the engine hands out. */
#pragma once

#include "engine/workspace.h"

/* It has the order's output columns. It may be the first member of a larger result. */
typedef struct StoredRows {
    Chunk chunk;
    bool is_on_device;
} StoredRows;

/* So many rows on the host, with no cell NULL yet. */
StoredRows *stored_rows_create(Workspace *host, uint32_t rows, int columns);

/* Bytes are one column: their number, and then eight of them to a row. */
StoredRows *stored_bytes_create(Workspace *host, size_t bytes);

static inline char *stored_bytes(const StoredRows *stored)
{
    return (char *)(stored->chunk.values + 1);
}
