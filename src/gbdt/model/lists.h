/* What a row's arrays must be like, in training and in prediction alike. */
#pragma once

#include "common/chunk.h"
#include "gbdt/model/model.h"

#define MAX_SPARSE_ENTRIES 90000
#define MAX_SPARSE_INDEX 1000000000

typedef struct SparseEntry {
    uint32_t index; /* first, for compare_numbers */
    double value;
} SparseEntry;

/* A NULL list is an empty one. */
static inline size_t list_count(const NumberList *list)
{
    return list ? list->count : 0;
}

bool array_fits(const Field *field, size_t length, Error *error);

/* Fills in list_count(values) entries, by ascending index. */
bool sparse_entries(const Field *field, NumberList *indexes, NumberList *values,
                    SparseEntry *entries, Error *error);
