/* The list of residents and its entries. Only resident.c, eviction.c and index_search.c see it. */
#pragma once

#include <pthread.h>

#include "engine/memory/resident.h"

/* A resident of more than so many times the size of another is not given up for that one. */
#define FAR_LARGER 2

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

/* The most recently used comes first. The lock guards the list and all that is in it. */
extern Resident *residents;
extern pthread_mutex_t residents_lock;

/* Freeing takes long, so it is done after the lock is let go, from a list of the dead. */
void resident_evict(Resident *resident, Resident **dead);
void residents_unlock_and_free(Resident *dead);

static inline bool is_returning(const Resident *resident)
{
    return resident->parker && resident->parker->is_leaving;
}

static inline bool is_at_hand(const Resident *resident)
{
    return !resident->parker || is_returning(resident);
}
