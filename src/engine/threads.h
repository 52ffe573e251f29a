/* Parallel loops, on the thread pool that all jobs share. */
#pragma once

#include "engine/monitor.h"

typedef void (*Task)(const void *context, size_t task);

/* The calling task's lane, which differs between the tasks of a loop that run at the same time. */
unsigned task_lane(void);

void threads_set_limit(unsigned threads);
unsigned threads_limit(void);

/* Lowers the calling thread's priority for good, and gives its loops workers that are as low. */
void threads_enter_background(void);

/* How many workers a loop could have now, for work that costs more when it is shared. */
unsigned threads_idle(void);

/*
 * Counts memory that the calling task takes, or gives back. What it gives back was scratch space.
 * Returns how much more its loop would hold if every lane had as much at once, as on another run.
 */
uint64_t task_count_memory(DeviceKind kind, int64_t bytes);

/* The error for a failure of pthread_create. */
Error threads_refusal(int cause);

/* Runs tasks 0 to count - 1 on at most `lanes` threads. False if the job has stopped. */
bool parallel_for_lanes(Monitor *monitor, unsigned lanes, size_t count, Task task,
                        const void *context);

static inline bool parallel_for(Monitor *monitor, size_t count, Task task, const void *context)
{
    return parallel_for_lanes(monitor, threads_limit(), count, task, context);
}

typedef struct Range {
    size_t begin;
    size_t end;
} Range;

/* The items of one task, when `count` items are dealt out `grain` at a time. */
static inline Range task_range(size_t task, size_t grain, size_t count)
{
    return (Range){task * grain, LESSER((task + 1) * grain, count)};
}
