/* Keeps work in the background from taking cores that others want. */
#pragma once

#include <stdbool.h>

/* How much of a core's time such work has between two looks at whether it is in the way. */
#define PACE_MS 10

/* From now on the calling thread is paced. */
void pacing_start(void);

/* Nothing is paced while a job waits for such work. */
void pacing_count_waiters(int change);

/* For the calling thread, at this moment. */
bool pacing_is_on(void);

/*
 * Sleeps if the thread is paced and has been competing for its core. It must hold no lock. It is
 * safe in a signal handler.
 */
void pace(void);
