/* Work that no job waits for. It has a low priority, and only memory that no job wants. */
#pragma once

#include "engine/monitor.h"

/* Like a job's, but it stops whenever a job is short of memory. NULL if too many are under way. */
Monitor *background_open(Heartbeat heartbeat, void *context);

/* All its memory must have been given back, or published. */
void background_close(Monitor *monitor);

/* Stops all such work. True until that has freed its memory. */
bool background_give_way(void);
