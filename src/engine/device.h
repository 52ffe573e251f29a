/* A processor with its memory: the CPU or one GPU. */
#pragma once

#include "common/protocol.h"

BEGIN_C_LINKAGE

typedef struct Device Device;
typedef struct Workspace Workspace;

/* `height` runs of `width` bytes, each `pitch` bytes after the last. */
typedef struct Copy {
    void *to;
    size_t to_pitch;
    const void *from;
    size_t from_pitch;
    size_t width;
    size_t height;
} Copy;

/* What every kind of device does. Those that return false have told the job's monitor why. */
typedef struct DeviceOps {
    /* A device that queues its work has these three; the CPU leaves them NULL. */
    bool (*open)(Workspace *workspace, void **stream);
    bool (*finish)(Workspace *workspace);
    void (*close)(Workspace *workspace);

    /* What an allocation really takes, which is what counts against the limit. */
    size_t (*footprint)(size_t bytes);
    /* NULL, with the job still running, if the system has no more to give. */
    void *(*allocate)(Workspace *workspace, size_t bytes, bool zeroed);
    /* After the work queued by this workspace; at once if it is NULL. */
    void (*release)(Device *device, Workspace *workspace, void *memory, size_t bytes);
    bool (*zero)(Workspace *workspace, void *memory, size_t bytes);
    /* To, from or within the device; complete on return. */
    bool (*copy)(Workspace *workspace, const Copy *copy);
    /* Optional. A quicker way for one long run of bytes. */
    bool (*copy_bytes)(Workspace *workspace, void *to, const void *from, size_t bytes);
    /* Replaces each number with the sum of it and all before it. */
    bool (*accumulate)(Workspace *workspace, uint32_t *numbers, size_t count);
    /* The same for the first and the second numbers of pairs, aligned to 16 bytes. */
    bool (*accumulate_pairs)(Workspace *workspace, int64_t *pairs, size_t count);
    /* A stable sort, by keys that fit in `bits` bits. */
    bool (*sort_pairs)(Workspace *workspace, uint64_t *keys, uint32_t *values, size_t count,
                       int bits);
    /* Sorts keys that fit in `bits` bits and drops the repeats. */
    bool (*sort_unique)(Workspace *workspace, uint64_t *keys, size_t *count, int bits);
    /* Memory kept for reuse, and giving it back to the system. */
    uint64_t (*pooled_bytes)(Device *device);
    void (*trim)(Device *device);
} DeviceOps;

struct Device {
    const DeviceOps *ops;
    DeviceStatus status; /* its constant part: kind, ordinal, name, problem and memory_total */
    void *driver;        /* private to ops */
    uint64_t limit;      /* these two are read and written atomically */
    uint64_t used;
    bool is_integrated; /* a GPU whose memory is the host's */
};

static inline uint64_t device_limit(const Device *device)
{
    return __atomic_load_n(&device->limit, __ATOMIC_RELAXED);
}

static inline uint64_t device_used(const Device *device)
{
    return __atomic_load_n(&device->used, __ATOMIC_RELAXED);
}

/* The last part of the limit, which large jobs leave to short calls unless they run alone. */
uint64_t device_headroom(const Device *device);

/* What a job that sizes its batches to the memory may count on. */
uint64_t device_room(const Device *device);

/* Counts memory as used, unless that would pass the ceiling. */
bool device_reserve(Device *device, size_t bytes, uint64_t ceiling);
void device_unreserve(Device *device, size_t bytes);

/* The errors for a request that the limit refuses, and for one that the system does. */
Error device_over_limit(const Device *device, size_t bytes);
Error device_out_of_memory(const Device *device, size_t bytes);

END_C_LINKAGE
