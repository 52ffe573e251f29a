/* Sorting on the host, in the engine. */
#pragma once

#include "common/merge_sort.h"
#include "engine/workspace.h"

/* merge_sort on all threads, with spare room that counts against the limit. */
bool sort_items(Workspace *host, void *items, size_t count, size_t size, Comparison compare);

/* Both sort in ascending order. The second also drops the repeats, and lowers the count. */
bool sort_integers(Workspace *host, int64_t *integers, size_t count);
bool sort_distinct_integers(Workspace *host, int64_t *integers, uint32_t *count);
