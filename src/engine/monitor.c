#include "engine/monitor.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/clock.h"

#define HEARTBEAT_MS 20

struct Monitor {
    Heartbeat heartbeat;
    void *context;
    Budget *budget;
    bool may_wait;
    atomic_int waiting_threads;
    atomic_int awaited_pid;
    _Atomic double next_beat;
    _Atomic double fraction;
    atomic_uint phase;
    atomic_bool stopped;
    _Atomic double share_from;
    _Atomic double share_to;
    double phase_began;
    double phase_ms[PHASE_COUNT];
    pthread_mutex_t error_lock;
    Error error;
};

Monitor *monitor_create(Heartbeat heartbeat, void *context)
{
    Monitor *monitor = calloc(1, sizeof *monitor);
    if (!monitor)
        return NULL;
    monitor->heartbeat = heartbeat;
    monitor->context = context;
    monitor->may_wait = true;
    monitor->share_to = 1;
    monitor->phase_began = clock_ms();
    monitor->next_beat = monitor->phase_began + HEARTBEAT_MS;
    pthread_mutex_init(&monitor->error_lock, NULL);
    return monitor;
}

static bool whole_is_running(void *whole, Progress progress)
{
    (void)progress;
    return monitor_running(whole);
}

void monitor_set_budget(Monitor *monitor, Budget *budget)
{
    monitor->budget = budget;
}

Budget *monitor_budget(const Monitor *monitor)
{
    return monitor->budget;
}

Monitor *monitor_create_part(Monitor *whole, bool may_wait)
{
    Monitor *part = monitor_create(whole_is_running, whole);
    if (!part)
        return monitor_fail_for_memory(whole);
    part->budget = whole->budget;
    part->may_wait = may_wait;
    return part;
}

bool monitor_may_wait(const Monitor *monitor)
{
    return monitor->may_wait;
}

void monitor_destroy(Monitor *monitor)
{
    if (monitor)
        pthread_mutex_destroy(&monitor->error_lock);
    free(monitor);
}

bool monitor_running(Monitor *monitor)
{
    double now = clock_ms();
    double due = monitor->next_beat;
    if (now >= due && atomic_compare_exchange_strong(&monitor->next_beat, &due, now + HEARTBEAT_MS))
        if (monitor->heartbeat && !monitor->heartbeat(monitor->context, monitor_progress(monitor)))
            monitor_cancel(monitor);
    return !monitor->stopped;
}

bool monitor_fail(Monitor *monitor, const Error *error)
{
    pthread_mutex_lock(&monitor->error_lock);
    if (!monitor->stopped)
        monitor->error = *error;
    monitor->stopped = true;
    pthread_mutex_unlock(&monitor->error_lock);
    return false;
}

bool monitor_refuse(Monitor *monitor, const char *code, const char *hint, const char *format, ...)
{
    Error error = error_make(code, "%s", "");
    FORMAT_INTO(error.message, format);
    error_hint(&error, "%s", hint);
    return monitor_fail(monitor, &error);
}

bool monitor_fail_protocol(Monitor *monitor, const char *what)
{
    return monitor_refuse(monitor, SQLSTATE_PROTOCOL_VIOLATION, "", "the engine got an invalid %s",
                          what);
}

void *monitor_fail_for_memory(Monitor *monitor)
{
    monitor_refuse(monitor, SQLSTATE_OUT_OF_MEMORY, "", "out of host memory");
    return NULL;
}

void monitor_cancel(Monitor *monitor)
{
    monitor_refuse(monitor, SQLSTATE_CANCELED, "", "the job was canceled");
}

Error monitor_error(Monitor *monitor)
{
    pthread_mutex_lock(&monitor->error_lock);
    Error error = monitor->error;
    pthread_mutex_unlock(&monitor->error_lock);
    return error;
}

void monitor_count_waiters(Monitor *monitor, int change)
{
    monitor->waiting_threads += change;
}

void monitor_set_awaited_pid(Monitor *monitor, int32_t pid)
{
    monitor->awaited_pid = pid;
}

Phase monitor_enter(Monitor *monitor, Phase phase)
{
    Phase left = monitor->phase;
    if (phase == left)
        return left;
    double now = clock_ms();
    monitor->phase_ms[left] += now - monitor->phase_began;
    monitor->phase_began = now;
    monitor_set_share(monitor, 0, 1);
    monitor->phase = phase;
    return left;
}

void monitor_advance(Monitor *monitor, double done, double total)
{
    double share = done < total ? done / total : 1;
    monitor->fraction = monitor->share_from + share * (monitor->share_to - monitor->share_from);
}

void monitor_set_share(Monitor *monitor, double from, double to)
{
    monitor->fraction = monitor->share_from = from;
    monitor->share_to = to;
}

Progress monitor_progress(Monitor *monitor)
{
    return (Progress){monitor->waiting_threads ? PHASE_WAIT : monitor->phase, monitor->fraction,
                      monitor->stopped, monitor->awaited_pid};
}

double monitor_phase_ms(Monitor *monitor, Phase phase)
{
    return monitor->phase_ms[phase];
}
