/* Finds the one name that a text is like, by a rule that the caller gives. */
#pragma once

#include "common/arena.h"

BEGIN_C_LINKAGE

/* An equivalence. A name is terminated, and a text need not be. */
typedef struct Likeness {
    uint32_t (*hash)(const void *context, const char *text, size_t length);
    bool (*holds)(const void *context, const char *name, const char *text, size_t length);
    const void *context;
} Likeness;

extern const Likeness same_bytes;

/* UTF-8 that differs at most by case, and by white space at either end. */
extern const Likeness same_when_folded;

/* Other spellings of some names, each with the place of its name. */
typedef struct Aliases {
    Names spellings;
    uint32_t *places;
} Aliases;

typedef struct NameTable {
    Likeness likeness;
    struct NameSlot *slots;
    size_t slot_count;
    size_t count;
    const char *alike[2]; /* the first two names that are like each other, or NULL */
} NameTable;

/* Numbers the names by their places. */
bool name_table_build(NameTable *table, Likeness likeness, Names names, const Arena *arena);
bool name_table_add(NameTable *table, const char *name, uint32_t number, const Arena *arena);
bool name_table_add_aliases(NameTable *table, Aliases aliases, const Arena *arena);

/* The number of the name, or -1 if the text is like none or like names of several numbers. */
int64_t name_table_find(const NameTable *table, const char *text, size_t length);

END_C_LINKAGE
