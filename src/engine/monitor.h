/* A job's state: its phase and progress, and whether and why it has stopped. Thread-safe. */
#pragma once

#include "engine/device.h"

BEGIN_C_LINKAGE

typedef struct Monitor Monitor;

/* Called now and then from any of the job's threads. Returning false cancels the job. */
typedef bool (*Heartbeat)(void *context, Progress progress);

/* Decides whether a job may have more memory. Without one, only the device's limit does. */
typedef struct Budget Budget;
struct Budget {
    /* Reserves the bytes on the device, waiting if the monitor may. A failure stops the monitor.
     */
    bool (*take)(Budget *budget, Monitor *monitor, Device *device, size_t bytes);
    /* Stops counting them as the job's. They stay reserved. */
    void (*disown)(Budget *budget, Device *device, size_t bytes);
    /* See memory_evict. */
    bool (*evict)(Budget *budget, Monitor *monitor, Device *device, uint64_t need);
};

/* Without a heartbeat, only a failure stops it. */
Monitor *monitor_create(Heartbeat heartbeat, void *context);
void monitor_set_budget(Monitor *monitor, Budget *budget);
Budget *monitor_budget(const Monitor *monitor);

/*
 * For a part of a job that may fail alone. It stops when the whole does. NULL fails the whole. A
 * part that can do with less memory should not wait for more.
 */
Monitor *monitor_create_part(Monitor *whole, bool may_wait);
bool monitor_may_wait(const Monitor *monitor);
void monitor_destroy(Monitor *monitor);

/* False once the job has failed or been cancelled. Cheap: call it every millisecond of work. */
bool monitor_running(Monitor *monitor);

/* Stops the job. The first error is kept. Always returns false. */
bool monitor_fail(Monitor *monitor, const Error *error);
/* The same, with an error that is made here. */
bool monitor_refuse(Monitor *monitor, const char *code, const char *hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* For a request that no backend would make. */
bool monitor_fail_protocol(Monitor *monitor, const char *what);
/* For a malloc that has failed. Always returns NULL. */
void *monitor_fail_for_memory(Monitor *monitor);
void monitor_cancel(Monitor *monitor);
Error monitor_error(Monitor *monitor);

/* A thread adds 1 while it waits for memory. As long as any does, the phase is PHASE_WAIT. */
void monitor_count_waiters(Monitor *monitor, int change);
void monitor_set_awaited_pid(Monitor *monitor, int32_t pid); /* see Progress */

/* Returns the phase that it leaves. */
Phase monitor_enter(Monitor *monitor, Phase phase);
void monitor_advance(Monitor *monitor, double done, double total);

/* Until the next phase, monitor_advance covers only this part of the whole. */
void monitor_set_share(Monitor *monitor, double from, double to);
Progress monitor_progress(Monitor *monitor);
double monitor_phase_ms(Monitor *monitor, Phase phase);

END_C_LINKAGE
