/* Finds names among many. */
#pragma once

#include "common/arena.h"

BEGIN_C_LINKAGE

typedef struct NameIndex {
    const char *const **sorted;
    Names names;
} NameIndex;

bool name_index_build(NameIndex *index, Names names, const Arena *arena);

/* The place of a name, which need not be terminated, or -1. */
int64_t name_index_find(const NameIndex *index, const char *name, size_t length);
const char *name_index_repeat(const NameIndex *index); /* one that is there twice, or NULL */

END_C_LINKAGE
