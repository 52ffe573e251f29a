#pragma once

#include "engine/workspace.h"

typedef int (*Comparison)(const void *left, const void *right);

/*
 * qsort for lists that grow with the input. qsort itself cannot be cancelled, and takes as much
 * memory again as the list, which no limit would count.
 */
bool sort_items(Workspace *host, void *items, size_t count, size_t size, Comparison compare);
