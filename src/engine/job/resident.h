/*
 * Inputs that stay built between jobs, for all connections. The engine knows nothing of tables: a
 * backend works out a key that is equal only for equal rows, and checks privileges itself.
 */
#pragma once

#include "engine/workspace.h"

BEGIN_C_LINKAGE

typedef struct Resident Resident;

typedef struct Wish {
    const ResidentKey *key; /* NULL for an input that is not to be shared */
    AlgorithmId algorithm;
    DeviceChoice choice;
    uint64_t gpu_pays_from_rows;
} Wish;

/*
 * Returns the input if it is built, waiting if another job is building it. Otherwise returns an
 * empty one, which the caller must publish or release. NULL if the job has stopped.
 */
Resident *resident_acquire(const Wish *wish, Monitor *monitor);
void resident_release(Resident *resident);

/* NULL until it is published. */
void *resident_data(const Resident *resident);
Device *resident_device(const Resident *resident);
uint64_t resident_device_bytes(const Resident *resident);

/* Takes over everything that the workspace has allocated. */
void resident_keep(Resident *resident, Workspace *workspace);
void resident_publish(Resident *resident, Device *device, void *data, uint64_t rows);

/* Held while a job adds something to a published input. */
void resident_begin_extending(Resident *resident);
void resident_end_extending(Resident *resident);

/* Frees the least recently used input that has memory on the device and no job. */
bool resident_evict_oldest(Device *device);

/* Returns an array to free(), or NULL when out of memory. An evicted input lasts for its jobs. */
ResidentStatus *resident_list(Provenance filter, bool evicting, size_t *count);

END_C_LINKAGE
