/* A hash table with linear probing, which is at most half full. Alike names share one slot. */
#include "common/name_table.h"

#include "common/cancel.h"
#include "common/folded_text.h"
#include "common/random.h"

#define SEVERAL UINT32_MAX

typedef struct NameSlot {
    const char *name; /* NULL if it is free */
    uint32_t hash;
    uint32_t number;
} NameSlot;

/* With a NULL text, the first free slot for the hash. */
static NameSlot *slot_for(const NameTable *table, uint32_t hash, const char *text, size_t length)
{
    const Likeness *likeness = &table->likeness;
    for (size_t place = hash;; place++) {
        allow_cancel();
        NameSlot *slot = &table->slots[place & (table->slot_count - 1)];
        if (!slot->name || (text && slot->hash == hash &&
                            likeness->holds(likeness->context, slot->name, text, length)))
            return slot;
    }
}

static bool make_room(NameTable *table, size_t count, const Arena *arena)
{
    if (2 * count < table->slot_count)
        return true;
    NameTable larger = *table;
    larger.slot_count = (size_t)1 << bit_length(2 * count + 1);
    if (!(larger.slots = ARENA_ARRAY(arena, NameSlot, larger.slot_count)))
        return false;
    for (size_t i = 0; i < table->slot_count; i++)
        if (table->slots[i].name)
            *slot_for(&larger, table->slots[i].hash, NULL, 0) = table->slots[i];
    *table = larger;
    return true;
}

bool name_table_add(NameTable *table, const char *name, uint32_t number, const Arena *arena)
{
    if (!make_room(table, table->count + 1, arena))
        return false;
    size_t length = strlen(name);
    uint32_t hash = table->likeness.hash(table->likeness.context, name, length);
    NameSlot *slot = slot_for(table, hash, name, length);
    if (!slot->name) {
        *slot = (NameSlot){name, hash, number};
        table->count++;
        return true;
    }
    if (slot->number == number)
        return true;
    slot->number = SEVERAL;
    if (!table->alike[0]) {
        table->alike[0] = slot->name;
        table->alike[1] = name;
    }
    return true;
}

bool name_table_add_aliases(NameTable *table, Aliases aliases, const Arena *arena)
{
    bool done = true;
    for (uint32_t i = 0; done && i < aliases.spellings.count; i++)
        done = name_table_add(table, aliases.spellings.items[i], aliases.places[i], arena);
    return done;
}

bool name_table_build(NameTable *table, Likeness likeness, Names names, const Arena *arena)
{
    *table = (NameTable){.likeness = likeness};
    bool done = make_room(table, names.count, arena);
    for (uint32_t i = 0; done && i < names.count; i++)
        done = name_table_add(table, names.items[i], i, arena);
    return done;
}

int64_t name_table_find(const NameTable *table, const char *text, size_t length)
{
    uint32_t hash = table->likeness.hash(table->likeness.context, text, length);
    const NameSlot *slot = slot_for(table, hash, text, length);
    return slot->name && slot->number != SEVERAL ? (int64_t)slot->number : -1;
}

/* A step of FNV-1a. Its low bits are weak, so a hash is mixed once more at the end. */
static uint64_t hash_with(uint64_t hash, uint32_t code)
{
    return (hash ^ code) * 0x100000001b3;
}

static uint32_t hash_bytes(const void *context, const char *text, size_t length)
{
    (void)context;
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash_with(hash, (uint8_t)text[i]);
    return (uint32_t)random_bits(hash, 0);
}

static bool have_same_bytes(const void *context, const char *name, const char *text, size_t length)
{
    (void)context;
    return strncmp(name, text, length) == 0 && name[length] == '\0';
}

const Likeness same_bytes = {hash_bytes, have_same_bytes, NULL};

static uint32_t hash_folded(const void *context, const char *text, size_t length)
{
    (void)context;
    uint64_t hash = 0;
    FoldedText folded = folded_text(text, length);
    for (uint32_t code; (code = folded_text_next(&folded));)
        hash = hash_with(hash, code);
    return (uint32_t)random_bits(hash, 0);
}

static bool fold_alike(const void *context, const char *name, const char *text, size_t length)
{
    (void)context;
    return compare_folded(folded_text(name, strlen(name)), folded_text(text, length)) == 0;
}

const Likeness same_when_folded = {hash_folded, fold_alike, NULL};
