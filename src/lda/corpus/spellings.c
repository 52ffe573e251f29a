/*
 * Numbers the distinct spellings of a table, while many threads read it.
 *
 * The hash table is cut into shards, each with its own lock, so threads seldom wait for each other.
 * A word's hash chooses its shard, and each shard grows by itself. Numbers come from one counter,
 * in the order in which the threads race, so they are only provisional: the vocabulary is sorted
 * later.
 */
#include <stdatomic.h>
#include <string.h>

#include "engine/cpu.h"
#include "engine/slabs.h"
#include "lda/corpus/raw.h"

#define SHARDS 256
#define SHARD_SHIFT 40 /* the hash's bits between those of a slot and those of its tag */
#define FIRST_SLOTS 16
#define FIRST_TEXT_BYTES 128
#define MAX_SPELLINGS ((uint32_t)1 << 30)

typedef struct Shard {
    _Alignas(64) pthread_mutex_t lock;
    WordTable table;
    size_t count;
    char *text; /* room for more words */
    size_t text_room;
    size_t text_bytes;
} Shard;

struct Spellings {
    Shard shards[SHARDS];
    Workspace *scratch;
    Digest secret;
    Slabs slabs;
    _Alignas(64) atomic_uint count;
};

Spellings *spellings_create(Workspace *scratch)
{
    Spellings *spellings = ALLOCATE_ZEROED(scratch, Spellings, 1);
    WordSlot *slots = ALLOCATE_ZEROED(scratch, WordSlot, SHARDS * FIRST_SLOTS);
    if (!spellings || !slots)
        return NULL;
    spellings->scratch = scratch;
    spellings->secret = word_secret();
    spellings->slabs = NO_SLABS;
    for (size_t i = 0; i < SHARDS; i++)
        spellings->shards[i] =
            (Shard){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                    .table = {.slots = slots + i * FIRST_SLOTS, .mask = FIRST_SLOTS - 1}};
    return spellings;
}

/* The old slots are abandoned, which wastes less memory in all than the new ones take. */
static bool grow(Spellings *spellings, Shard *shard)
{
    WordTable old = shard->table;
    size_t bytes = 2 * (old.mask + 1) * sizeof(WordSlot);
    WordSlot *slots = slabs_take(&spellings->slabs, spellings->scratch, bytes);
    if (!slots)
        return false;
    shard->table = (WordTable){.slots = memset(slots, 0, bytes), .mask = 2 * old.mask + 1};
    for (const WordSlot *slot = old.slots; slot <= old.slots + old.mask; slot++) {
        Word word = {slot->bytes, slot->length};
        if (word.bytes)
            *word_slot(&shard->table, word, word_hash(spellings->secret, word)) = *slot;
    }
    return true;
}

static const char *keep_text(Spellings *spellings, Shard *shard, Word word)
{
    size_t bytes = word.length + 1;
    if (bytes > shard->text_room) {
        size_t room = GREATER(shard->text_bytes / 2 + FIRST_TEXT_BYTES, bytes);
        char *text = slabs_take(&spellings->slabs, spellings->scratch, room);
        if (!text)
            return NULL;
        shard->text = text;
        shard->text_room = room;
    }
    char *kept = memcpy(shard->text, word.bytes, word.length);
    kept[word.length] = '\0';
    shard->text += bytes;
    shard->text_room -= bytes;
    shard->text_bytes += bytes;
    return kept;
}

static uint32_t number_in_shard(Spellings *spellings, Shard *shard, Word word, uint64_t hash)
{
    if (3 * shard->count > 2 * shard->table.mask && !grow(spellings, shard))
        return NO_WORD;
    WordSlot *slot = word_slot(&shard->table, word, hash);
    if (slot->bytes)
        return slot->number;
    if (spellings->count >= MAX_SPELLINGS) {
        monitor_refuse(workspace_monitor(spellings->scratch), SQLSTATE_LIMIT_EXCEEDED,
                       "Pass a view of part of the table.",
                       "the documents have more than %u different words", MAX_SPELLINGS);
        return NO_WORD;
    }
    word.bytes = keep_text(spellings, shard, word);
    if (!word.bytes)
        return NO_WORD;
    shard->count++;
    word_slot_fill(slot, word, hash, spellings->count++);
    return slot->number;
}

uint32_t spellings_number(Spellings *spellings, Word word)
{
    uint64_t hash = word_hash(spellings->secret, word);
    Shard *shard = &spellings->shards[(hash >> SHARD_SHIFT) % SHARDS];
    pthread_mutex_lock(&shard->lock);
    uint32_t number = number_in_shard(spellings, shard, word, hash);
    pthread_mutex_unlock(&shard->lock);
    return number;
}

uint32_t spellings_count(const Spellings *spellings)
{
    return spellings->count;
}

typedef struct Listing {
    const Spellings *spellings;
    const char **words;
} Listing;

static void list_shard(const Listing *listing, size_t task)
{
    const WordTable *table = &listing->spellings->shards[task].table;
    for (const WordSlot *slot = table->slots; slot <= table->slots + table->mask; slot++)
        if (slot->bytes)
            listing->words[slot->number] = slot->bytes;
}
DEFINE_HOST_PASS(TEAM, list_shard, Listing)

const char **spellings_list(const Spellings *spellings)
{
    Workspace *scratch = spellings->scratch;
    Listing listing = {spellings, ALLOCATE(scratch, const char *, spellings->count)};
    bool done = listing.words && cpu_list_shard(scratch, &listing, SHARDS);
    return done ? listing.words : NULL;
}
