/* A hash table from words to numbers. Its hash has a random key, so no input can make it slow. */
#pragma once

#include "common/arena.h"
#include "common/hash.h"
#include "lda/text/spelling.h"

#define NO_WORD UINT32_MAX

typedef struct WordSlot {
    const char *bytes; /* NULL in an empty slot */
    uint32_t number;
    uint16_t length;
    uint16_t tag; /* more of the hash */
} WordSlot;

typedef struct WordTable {
    WordSlot *slots;
    size_t mask; /* one less than their number */
    Digest secret;
} WordTable;

Digest word_secret(void);
uint64_t word_hash(Digest secret, Word word);

/* The word's slot, or the empty one that it would get. There has to be an empty one. */
WordSlot *word_slot(const WordTable *table, Word word, uint64_t hash);

/* The table keeps a pointer to the word, which has at most 65535 bytes. */
void word_slot_fill(WordSlot *slot, Word word, uint64_t hash, uint32_t number);

/* For a table that never grows. Of two equal words, the first stays. */
bool word_table_create(WordTable *table, size_t max_words, const Arena *arena);
void word_table_add(WordTable *table, Word word, uint32_t number);

/* A table of the names' places. It stays zeroed if there are none. */
bool word_table_of_names(WordTable *table, Names names, const Arena *arena);

/* NO_WORD if it is not there, or the table is still zeroed. */
uint32_t word_table_find(const WordTable *table, Word word);

static inline bool word_table_has(const WordTable *table, Word word)
{
    return word_table_find(table, word) != NO_WORD;
}
