/* Host memory for jobs. */
#include "engine/device/cpu_device.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "engine/device/buffers.h"

/* Large blocks are mapped, so that they go straight back to the system and get huge pages. */
#define MAPPED_BYTES ((size_t)256 << 10)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define LARGEST_SMALL_PAGE_BYTES ((size_t)64 << 10)
#define CACHE_LINE_BYTES 64

/* A short tail takes small pages, which are then quicker to fault in than a huge one. */
static size_t mapping_bytes(size_t bytes)
{
    bool has_short_tail = bytes % HUGE_PAGE_BYTES < HUGE_PAGE_BYTES / 4;
    if (bytes < HUGE_PAGE_BYTES / 2)
        return bytes;
    return round_up(bytes, has_short_tail ? LARGEST_SMALL_PAGE_BYTES : HUGE_PAGE_BYTES);
}

static void *map(size_t bytes)
{
    /* Faulting small pages in all at once is several times cheaper than one by one. */
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (bytes < HUGE_PAGE_BYTES ? MAP_POPULATE : 0);
    /* Linux aligns a mapping for huge pages only if it is a whole number of them. */
    size_t whole = bytes < HUGE_PAGE_BYTES ? bytes : round_up(bytes, HUGE_PAGE_BYTES);
    char *memory = mmap(NULL, whole, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (whole > bytes)
        mremap(memory, whole, bytes, 0);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void *allocate(Workspace *workspace, size_t bytes, bool zeroed)
{
    (void)workspace;
    void *memory = bytes < MAPPED_BYTES
                       ? aligned_alloc(CACHE_LINE_BYTES, round_up(bytes, CACHE_LINE_BYTES))
                       : map(mapping_bytes(bytes));
    if (memory && zeroed && bytes < MAPPED_BYTES)
        memset(memory, 0, bytes);
    return memory;
}

static void release(Device *device, Workspace *workspace, void *memory, size_t bytes)
{
    (void)device, (void)workspace;
    if (bytes < MAPPED_BYTES)
        free(memory);
    else
        munmap(memory, mapping_bytes(bytes));
}

static bool zero(Workspace *workspace, void *memory, size_t bytes)
{
    (void)workspace;
    memset(memory, 0, bytes);
    return true;
}

static bool copy(Workspace *workspace, const Copy *copy)
{
    (void)workspace;
    for (size_t run = 0; run < copy->height; run++)
        memcpy((char *)copy->to + run * copy->to_pitch,
               (const char *)copy->from + run * copy->from_pitch, copy->width);
    return true;
}

/* malloc keeps what is freed, in an arena for each of many threads, where no limit counts it. */
static void trim(Device *device)
{
    buffers_trim(device);
    malloc_trim(0);
}

const DeviceOps cpu_device_ops = {
    .footprint = mapping_bytes,
    .allocate = allocate,
    .release = release,
    .zero = zero,
    .copy = copy,
    .accumulate = cpu_accumulate,
    .accumulate_pairs = cpu_accumulate_pairs,
    .sort_pairs = cpu_sort_pairs,
    .sort_unique = cpu_sort_unique,
    .pooled_bytes = buffers_idle_bytes,
    .trim = trim,
};
