/* A job's vital signs: its phase and progress, and whether and why it has stopped. Thread-safe. */
#pragma once

#include "common/protocol.h"

BEGIN_C_LINKAGE

typedef struct Monitor Monitor;

/* Called now and then from any of the job's threads. Returning false cancels the job. */
typedef bool (*Heartbeat)(void *context, Progress progress);

Monitor *monitor_create(Heartbeat heartbeat, void *context);

/* For a part of a job that may fail alone. It stops when the whole does. NULL fails the whole. */
Monitor *monitor_create_part(Monitor *whole);
void monitor_destroy(Monitor *monitor);

/* False once the job has failed or been cancelled. Cheap: call it every millisecond of work. */
bool monitor_running(Monitor *monitor);

/* Stops the job. The first error is kept. Always returns false. */
bool monitor_fail(Monitor *monitor, const Error *error);
/* The same, with an error that is made here. */
bool monitor_refuse(Monitor *monitor, const char *code, const char *hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void monitor_cancel(Monitor *monitor);
Error monitor_error(Monitor *monitor);

void monitor_enter(Monitor *monitor, Phase phase);
void monitor_advance(Monitor *monitor, double done, double total);

/* Until the next phase, monitor_advance covers only this part of the whole. */
void monitor_set_share(Monitor *monitor, double from, double to);
Progress monitor_progress(Monitor *monitor);
double monitor_phase_ms(Monitor *monitor, Phase phase);

END_C_LINKAGE
