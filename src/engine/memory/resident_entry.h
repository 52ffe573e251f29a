/* An entry in the list of residents, only for resident.c and index_search.c, under the lock. */
#pragma once

#include "engine/memory/resident.h"

struct Resident {
    Resident *next;
    Resident *parent;
    uintptr_t type;
    const char *type_name;
    ResidentKey key;
    ResidentThing thing;
    uint64_t bytes[DEVICE_KINDS];
    bool listed;
    bool came_back;
    IndexTest *is_current; /* only an index has one */
    uint32_t role;
    Monitor *builder; /* valid until it is published */
    double debt_ms;
    unsigned users;
    uint64_t hits;
    uint64_t stamp;
    double last_used;
    Relocation *relocate;
    const Parker *maker; /* until that has settled */
    const Parker *parker;
    FILE *file;
    bool is_moving; /* to its file or from it; the parker then counts as a user */
};

static inline bool is_returning(const Resident *resident)
{
    return resident->parker && resident->parker->is_leaving;
}

static inline bool is_at_hand(const Resident *resident)
{
    return !resident->parker || is_returning(resident);
}
