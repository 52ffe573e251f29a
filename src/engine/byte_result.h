/* Bytes as a job's result: one column, with their number and then eight of them to a row. */
#pragma once

#include "engine/algorithm.h"

/* Returns where to write the bytes, or NULL. `result` is for the three functions below. */
char *byte_result_create(Workspace *host, size_t bytes, void **result);

/* An Algorithm's `start`, if its `build` returns the result; its `next_rows`; and its `rewind`. */
void *byte_result_start(Assignment *assignment, void *result);
bool byte_result_next_rows(void *result, Chunk *batch, bool *is_last);
void byte_result_rewind(void *result);
