/* What libpng calls, when reading and when writing. Its memory pointer is a workspace. */
#pragma once

#include <png.h>

#include "engine/workspace.h"

static inline void *allocate_for_png(png_structp png, png_alloc_size_t bytes)
{
    return workspace_allocate(png_get_mem_ptr(png), bytes);
}

static inline void release_for_png(png_structp png, void *memory)
{
    workspace_release(png_get_mem_ptr(png), memory);
}

static inline void ignore_png_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

/* If memory ran out, the monitor keeps that error instead. */
static inline bool refuse_for_png(Workspace *host, const char *message)
{
    return monitor_refuse(workspace_monitor(host), SQLSTATE_SYSTEM_ERROR,
                          "If libpng has changed, build irregpu again.", "libpng failed: %s",
                          message);
}
