/*
 * One job's use of one device. It owns what is allocated through it, so an algorithm that fails
 * just returns false. Thread-safe.
 */
#pragma once

#include "common/arena.h"
#include "engine/monitor.h"

BEGIN_C_LINKAGE

/* Charges memory to the job. If it returns false, it has stopped the monitor. */
bool memory_take(Monitor *monitor, Device *device, size_t bytes);

/* Evicts one idle resident for a job that needs so much. False if there is none, or it stops. */
bool memory_evict(Monitor *monitor, Device *device, uint64_t need);

/* Returns NULL, having told the monitor why, on failure. So does workspace_allocate. */
Workspace *workspace_open(Device *device, Monitor *monitor);
void workspace_close(Workspace *workspace);

Device *workspace_device(const Workspace *workspace);
Monitor *workspace_monitor(const Workspace *workspace);
void *workspace_stream(const Workspace *workspace);

static inline bool workspace_is_gpu(const Workspace *workspace)
{
    return workspace_device(workspace)->status.kind == DEVICE_GPU;
}

/* The most that it has held since the last call, or since it was opened. */
size_t workspace_lap_bytes(Workspace *workspace);

void *workspace_allocate(Workspace *workspace, size_t bytes);
void *workspace_allocate_zeroed(Workspace *workspace, size_t bytes);
void workspace_release(Workspace *workspace, const void *memory);
void workspace_release_each(Workspace *workspace, const void *const *blocks, size_t count);
void workspace_release_all(Workspace *workspace);
void workspace_release_all_but(Workspace *workspace, const void *kept);

/*
 * Call it before each of many like tasks. What they release is then kept, and still counted, for
 * the next request of the same size, or until a whole task has passed without one. Asking the
 * system for memory takes locks that all threads share.
 */
void workspace_recycle(Workspace *workspace);

/* A chunk of that many rows, with null flags. Releasing its values releases it. All zero on
 * failure. */
Chunk workspace_allocate_chunk(Workspace *workspace, uint32_t rows, int columns);

Arena arena_over(Workspace *host);

/* Memory that is used again and again, for amounts that vary. */
typedef struct Scratch {
    void *memory;
    size_t bytes;
} Scratch;

/* Returns at least this much. What it held is lost if it has to grow. */
void *workspace_scratch(Workspace *workspace, Scratch *scratch, size_t bytes);

/* The same, but it keeps its first `kept` bytes, and the rest of new memory is zero. */
void *workspace_extend(Workspace *workspace, Scratch *scratch, size_t kept, size_t bytes);

/* A holding is a list of allocations that outlives their workspace. This moves all of them to one.
 */
typedef struct Block Block;
void workspace_hand_over(Workspace *workspace, Block **holding);

/* Makes the workspace an owner too of an allocation in a disowned holding. It may be NULL. */
bool workspace_share(Workspace *workspace, Block *holding, const void *memory);

/* Lets a holding outlive its job too, and adds its size to `bytes`. */
void holding_disown(Block *holding, uint64_t bytes[DEVICE_KINDS]);

/* Adds the size of a holding to `bytes`, less what it shares with another, which may be NULL. */
void holding_measure(const Block *holding, const Block *other, uint64_t bytes[DEVICE_KINDS]);
Block *holding_join(Block *first, Block *second);
void holding_release(Block *holding);

/*
 * A holding's blocks on a GPU move when it has been parked. This gives RELOCATE each pointer that
 * the thing has to one, once. The pointer must be NULL, or the start of a block.
 */
typedef void Relocation(void *thing, Block *holding);
void *holding_new_place(Block *holding, const void *memory);
#define RELOCATE(holding, pointer) ((pointer) = holding_new_place(holding, pointer))

/* A new allocation with a copy of host memory. */
void *workspace_upload(Workspace *workspace, const void *from, size_t bytes);

/* A new allocation on the host, with a copy of the device's memory. */
void *workspace_download(Workspace *workspace, Workspace *host, const void *from, size_t bytes);

bool workspace_zero(Workspace *workspace, void *memory, size_t bytes);

/* Copies to, from or within the device, after all the work that has been queued on it. */
bool workspace_copy(Workspace *workspace, void *to, const void *from, size_t bytes);
bool workspace_copy_rows(Workspace *workspace, Chunk *to, const Chunk *from, uint64_t first_row,
                         int columns);

/* See DeviceOps. `total` gets the last of the sums. */
bool workspace_accumulate(Workspace *workspace, uint32_t *numbers, size_t count, uint32_t *total);
bool workspace_accumulate_pairs(Workspace *workspace, int64_t *pairs, size_t count);
bool workspace_sort_pairs(Workspace *workspace, uint64_t *keys, uint32_t *values, size_t count,
                          int bits);
bool workspace_sort_unique(Workspace *workspace, uint64_t *keys, size_t *count, int bits);

/* Waits for the work that has been queued on the device. */
bool workspace_finish(Workspace *workspace);

#define ALLOCATE(workspace, type, count)                                                           \
    ((type *)workspace_allocate(workspace, sizeof(type) * (size_t)(count)))
#define RELEASE(workspace, ...)                                                                    \
    workspace_release_each(workspace, (const void *[]){__VA_ARGS__},                               \
                           sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *))
#define SCRATCH(workspace, scratch, type, count)                                                   \
    ((type *)workspace_scratch(workspace, scratch, sizeof(type) * (size_t)(count)))
#define EXTEND(workspace, scratch, type, kept, count)                                              \
    ((type *)workspace_extend(workspace, scratch, sizeof(type) * (size_t)(kept),                   \
                              sizeof(type) * (size_t)(count)))
#define DOWNLOAD(workspace, host, type, from, count)                                               \
    ((type *)workspace_download(workspace, host, from, sizeof(type) * (size_t)(count)))
#define UPLOAD(workspace, type, from, count)                                                       \
    ((type *)workspace_upload(workspace, from, sizeof(type) * (size_t)(count)))
/* One struct, from its initializers. */
#define CREATE(workspace, type, ...) UPLOAD(workspace, type, (&(type){__VA_ARGS__}), 1)
#define ALLOCATE_ZEROED(workspace, type, count)                                                    \
    ((type *)workspace_allocate_zeroed(workspace, sizeof(type) * (size_t)(count)))

END_C_LINKAGE
