#pragma once

#include "common/merge_sort.h"
#include "engine/workspace.h"

/* merge_sort on all threads, with spare room that counts against the limit. */
bool sort_items(Workspace *host, void *items, size_t count, size_t size, Comparison compare);
