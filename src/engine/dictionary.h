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

/*
 * For an input that has been numbered, with its dictionary in `home`. Replaces that with one that
 * also has the words of `old`, which lies in `holding`, and numbers the cells again. If it is not
 * just the old one, `new_words` gets the new number of each old word, in `home`.
 */
bool dictionary_extend(Input *input, const Dictionary *old, Block *holding, Workspace *home,
                       const uint32_t **new_words);

/* Returns -1 for a string that is not there. */
int64_t dictionary_find(const Dictionary *dictionary, const char *word);
