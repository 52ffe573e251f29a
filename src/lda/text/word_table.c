#include "lda/text/word_table.h"

#include <string.h>
#include <sys/random.h>

#include "common/cancel.h"

#define TAG_SHIFT 48

Digest word_secret(void)
{
    Digest secret;
    /* Addresses are a weaker secret, but will do, since no result depends on the secret. */
    if (getrandom(&secret, sizeof secret, GRND_NONBLOCK) != sizeof secret)
        secret = (Digest){(uintptr_t)&secret, (uintptr_t)word_secret};
    return secret;
}

uint64_t word_hash(Digest secret, Word word)
{
    Hasher hasher = hasher_start(secret);
    hasher_add_bytes(&hasher, word.bytes, word.length);
    return hasher_finish(hasher).low;
}

WordSlot *word_slot(const WordTable *table, Word word, uint64_t hash)
{
    for (size_t place = hash;; place++) {
        WordSlot *slot = &table->slots[place & table->mask];
        if (!slot->bytes || (slot->tag == hash >> TAG_SHIFT && slot->length == word.length &&
                             memcmp(slot->bytes, word.bytes, word.length) == 0))
            return slot;
    }
}

void word_slot_fill(WordSlot *slot, Word word, uint64_t hash, uint32_t number)
{
    *slot = (WordSlot){word.bytes, number, word.length, hash >> TAG_SHIFT};
}

bool word_table_create(WordTable *table, size_t max_words, const Arena *arena)
{
    size_t slots = (size_t)1 << bit_length(max_words + max_words / 2 + 1);
    *table = (WordTable){ARENA_ARRAY(arena, WordSlot, slots), slots - 1, word_secret()};
    return table->slots != NULL;
}

void word_table_add(WordTable *table, Word word, uint32_t number)
{
    if (word.length == 0 || word.length > UINT16_MAX)
        return;
    uint64_t hash = word_hash(table->secret, word);
    WordSlot *slot = word_slot(table, word, hash);
    if (!slot->bytes)
        word_slot_fill(slot, word, hash, number);
}

bool word_table_of_names(WordTable *table, Names names, const Arena *arena)
{
    *table = (WordTable){0};
    if (names.count > 0 && !word_table_create(table, names.count, arena))
        return false;
    for (uint32_t place = 0; place < names.count; place++) {
        allow_cancel();
        word_table_add(table, word_of(names.items[place]), place);
    }
    return true;
}

uint32_t word_table_find(const WordTable *table, Word word)
{
    if (!table->slots)
        return NO_WORD;
    const WordSlot *slot = word_slot(table, word, word_hash(table->secret, word));
    return slot->bytes ? slot->number : NO_WORD;
}
