/* Numbers the strings of an input in byte order, so that algorithms see only integers. */
#pragma once

#include "engine/input.h"

/*
 * The input is in host memory, and each of its text cells points at a string. Replaces those with
 * numbers. The dictionary is allocated from `home`.
 */
bool dictionary_encode(Input *input, const RowShape *shape, Workspace *home,
                       Dictionary *dictionary);

/* The same for an array of cells. */
bool dictionary_encode_cells(Value *cells, size_t count, Workspace *scratch, Workspace *home,
                             Dictionary *dictionary);

/* Returns -1 for a string that is not there. */
int64_t dictionary_find(const Dictionary *dictionary, const char *word);
