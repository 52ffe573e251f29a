#include "engine/device/staged_copy.h"

#include <string.h>

#include "engine/device/buffers.h"
#include "engine/device/devices.h"
#include "engine/device/gpu.h"
#include "engine/threads.h"

/* A huge page, so that each is faulted in by one thread. */
#define PIECE_BYTES ((size_t)2 << 20)
#define MOST_LANES 12

typedef struct Staging {
    Workspace *gpu;
    char *to;
    const char *from;
    size_t bytes;
    bool uploads;
    Buffer *buffers[MOST_LANES];
} Staging;

static bool copy_directly(Workspace *gpu, void *to, const void *from, size_t bytes)
{
    return workspace_device(gpu)->ops->copy(gpu, &(Copy){to, bytes, from, bytes, bytes, 1});
}

static void copy_piece(const void *context, size_t task)
{
    const Staging *staging = context;
    Range piece = task_range(task, PIECE_BYTES, staging->bytes);
    size_t bytes = piece.end - piece.begin;
    char *to = staging->to + piece.begin;
    const char *from = staging->from + piece.begin;
    Buffer *stage = staging->buffers[task_lane()];
    buffer_prepare_for(stage, workspace_device(staging->gpu));
    if (staging->uploads)
        copy_directly(staging->gpu, to, memcpy(stage->memory, from, bytes), bytes);
    else if (copy_directly(staging->gpu, stage->memory, from, bytes))
        memcpy(to, stage->memory, bytes);
}

bool staged_copy(Workspace *gpu, void *to, const void *from, size_t bytes)
{
    _Static_assert(PIECE_BYTES <= BUFFER_BYTES, "a piece passes through one buffer");
    if (bytes < STAGED_FROM_BYTES)
        return copy_directly(gpu, to, from, bytes);
    const Device *device = workspace_device(gpu);
    Staging staging = {gpu, to, from, bytes, .uploads = gpu_finds_pageable(device, from)};
    size_t pieces = divide_up(bytes, PIECE_BYTES);
    size_t wanted = staging.uploads == gpu_finds_pageable(device, to)
                        ? 0
                        : LESSER(LESSER(threads_limit(), MOST_LANES), pieces);
    unsigned lanes = 0;
    while (lanes < wanted && (staging.buffers[lanes] = buffer_borrow_idle()))
        lanes++;
    bool done =
        lanes > 1 ? parallel_for_lanes(workspace_monitor(gpu), lanes, pieces, copy_piece, &staging)
                  : copy_directly(gpu, to, from, bytes);
    while (lanes > 0)
        buffer_return(devices_cpu(), staging.buffers[--lanes]);
    return done;
}
