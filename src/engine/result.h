/* What an algorithm returns: rows that the engine hands to the backend a batch at a time. */
#pragma once

#include "engine/workspace.h"

/* It has the order's output columns. It may be the first member of a larger result. */
typedef struct JobResult {
    Chunk chunk; /* all the rows, unless there is `next_rows` */
    bool is_on_device;

    /*
     * These two are for rows that are computed as they are read. The first writes the next rows, up
     * to batch->rows of them, and lowers that to the number written.
     */
    bool (*next_rows)(void *result, Chunk *batch, bool *is_last);
    void (*rewind)(void *result);

    /*
     * Writes the text that a cell stands for, and returns the place of its NUL. Without it, a cell
     * of text is a key from column `key_column` of the first input.
     */
    char *(*spell)(const void *result, int column, int64_t cell, char *text);
    size_t longest_text; /* if any is longer than the keys */
    int key_column;

    /*
     * These two are for a streamed input. Its chunks come some at a time, in no order, on the host,
     * and last only for the length of the call.
     */
    bool (*take_rows)(void *result, const Chunk *chunks, size_t count);
    bool (*end_rows)(void *result);
} JobResult;

/* A result of that many rows on the host, all zero and none NULL. */
JobResult *result_of_rows(Workspace *host, uint32_t rows, int columns);

/* Bytes are one column: their number, and then eight of them to a row. */
JobResult *result_of_bytes(Workspace *host, size_t bytes);

static inline char *result_bytes(const JobResult *result)
{
    return (char *)(result->chunk.values + 1);
}
