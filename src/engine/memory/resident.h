/*
 * Things that stay built between jobs, for all connections: those prepared from an input, and those
 * derived from one of these. The engine knows nothing of tables: a backend works out a key that is
 * equal only for equal rows, and checks privileges itself.
 */
#pragma once

#include <stdatomic.h>

#include "engine/input.h"

typedef struct Resident Resident;

/* A job that has not yet returned rows, and for which residents are only parked. */
typedef struct Parker {
    atomic_bool is_leaving; /* it has failed, so they are about to come back */
} Parker;

/* What never changes once a resident is published. */
typedef struct ResidentThing {
    void *data;
    Device *device;
    uint64_t rows;
    DeviceChoice choice;          /* of the job that made it */
    const Dictionary *dictionary; /* of its input's text, if that had any */
    const PartKey *parts;         /* of its input */
    const uint64_t *part_rows;
    uint32_t part_count;
    Block *holding;     /* all its memory */
    bool is_unsuitable; /* an index that says only that there can be none */
} ResidentThing;

/* Whether no better index could be built for that prepared thing. It is called under a lock. */
typedef bool IndexTest(const void *index, const void *prepared);

typedef struct ResidentRequest {
    uintptr_t type;         /* the address of what makes it */
    const char *type_name;  /* only for a prepared thing, as is the key */
    const ResidentKey *key; /* NULL if it is not to be shared */
    Resident *parent;       /* only for a derived thing; the caller is using it */
    bool outlasts_parent;   /* it serves any version that asks by its key, and passes to that one */
    DeviceChoice choice;
    /* Optional. Whether a copy on this device will do. It is called without any lock. */
    bool (*suits)(const void *context, const ResidentThing *thing);
    const void *context;
    const Input *input; /* only for a base with parts: what is to be derived from it */
    Relocation *relocate;
    /* Only for an index of the parent. That is always to be built, by one job at a time. */
    IndexTest *is_current;
    uint32_t role; /* that builds it; 0 for a job that only looks for one */
} ResidentRequest;

/*
 * Returns the thing if it is built. Otherwise returns an empty one, which the caller must publish
 * or release. Returns NULL if another job is building it or about to restore it, or if it has
 * stopped the monitor.
 */
Resident *resident_acquire(const ResidentRequest *request, Monitor *monitor);
void resident_release(Resident *resident);

/* The built thing of the key's lineage that shares most parts, or NULL. It too must be released. */
Resident *resident_acquire_base(const ResidentRequest *request);

/*
 * The index of the parent or of another version of it. Failing that, a builder may get that of a
 * like thing. NULL if there is none. It too must be released.
 */
Resident *resident_acquire_index(const ResidentRequest *request);

/* Adds a user, who must release it. */
void resident_retain(Resident *resident);

/* False for a thing that no later job can find, as when it or its parent has been evicted. */
bool resident_is_wanted(const Resident *resident);

/* Adds up the time that calls lose for want of an index. True each time it reaches the price. */
bool resident_add_debt(Resident *resident, double lost_ms, double price_ms);

/*
 * Returns how many of the input's parts the thing has too. `new_parts` is optional, and gets each
 * of the thing's parts' index in the input, or NO_PART.
 */
uint32_t match_parts(const ResidentThing *thing, const Input *input, uint16_t *new_parts);

/* All zeros for a thing that is not shared. */
const ResidentKey *resident_key(const Resident *resident);

/* NULL until it is published. */
const ResidentThing *resident_thing(const Resident *resident);
uint64_t resident_bytes(const Resident *resident, const Device *device);

/* Takes over the memory, and lets other jobs find the thing. */
void resident_publish(Resident *resident, ResidentThing thing, const Parker *maker);

/* For adding up residents that jobs share: its bytes, unless it was asked with this stamp last. */
uint64_t resident_bytes_once(Resident *resident, const Device *device, uint64_t stamp);

/* What evicting all that no job is using, or has asked for in so long, would free. */
uint64_t residents_idle_bytes(const Device *device, double unused_ms);

/*
 * Frees one of those, for a job that needs so much in all. False if there is none. With a parker,
 * the thing is parked if it can be; if the monitor stops meanwhile, it stays.
 */
bool residents_evict_one(Device *device, uint64_t need, const Parker *parker, Monitor *monitor);

/* Restores or drops what is parked for the job. What others have left no room for is lost. */
void residents_settle(const Parker *parker, bool restores);

/* Evicts what a lowered limit has no room for. */
void residents_obey_limits(void);

/* Returns an array to free(), or NULL when out of memory. An evicted input lasts for its jobs. */
ResidentStatus *resident_list(Provenance filter, bool evicting, size_t *count);
