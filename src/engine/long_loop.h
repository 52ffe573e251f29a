/* Lets a long loop on one thread be cancelled, and paced if it runs in the background. */
#pragma once

#include "engine/pacing.h"
#include "engine/workspace.h"

/* Asking reads the clock. Spread over this many items, that costs next to nothing. */
#define ITEMS_BETWEEN_CHECKS 1024

/* False once the job has stopped. It asks the monitor only for every so many items. */
static inline bool goes_on(const Workspace *workspace, size_t item)
{
    if (item % ITEMS_BETWEEN_CHECKS != 0)
        return true;
    pace();
    return monitor_running(workspace_monitor(workspace));
}
