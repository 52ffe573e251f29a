/*
 * A low priority is not enough to keep out of the way. Linux often shares the cores among sessions
 * first, and only then looks at niceness, and each backend is a session of its own. A thread of the
 * least priority then still takes half a core from a backend.
 *
 * So a paced thread watches itself. If it was preempted, and has run for clearly less time than has
 * passed, then something else wants its core. It sleeps until it has had only a small share of that
 * time. On idle cores it never sleeps, and on a busy server it still gets done.
 */
#include "engine/pacing.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

#include "common/clock.h"
#include "common/portable.h"

#define SHARE_OF_BUSY_CORE 0.04
#define SHARE_OF_FREE_CORE 0.75

typedef struct Usage {
    double clock_ms;
    double running_ms;
    long sleeps;
    long preemptions;
} Usage;

static atomic_int waiters;
static _Thread_local bool is_paced;
static _Thread_local Usage last;

static Usage usage_now(void)
{
    struct rusage switches;
    struct timespec running;
    getrusage(RUSAGE_THREAD, &switches);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &running);
    return (Usage){clock_ms(), (double)running.tv_sec * 1e3 + (double)running.tv_nsec / 1e6,
                   switches.ru_nvcsw, switches.ru_nivcsw};
}

void pacing_start(void)
{
    is_paced = true;
    last = usage_now();
}

void pacing_count_waiters(int change)
{
    waiters += change;
}

bool pacing_is_on(void)
{
    return is_paced && waiters == 0;
}

void pace(void)
{
    if (!pacing_is_on() || clock_ms() - last.clock_ms < PACE_MS)
        return;
    Usage now = usage_now();
    double ran = now.running_ms - last.running_ms;
    double passed = now.clock_ms - last.clock_ms;
    /* A thread that has slept by choice cannot tell how long it has waited for a core. */
    bool has_competed = now.sleeps == last.sleeps && now.preemptions > last.preemptions &&
                        ran < SHARE_OF_FREE_CORE * passed;
    double pause_ms = LESSER(ran, 2 * PACE_MS) / SHARE_OF_BUSY_CORE - passed;
    if (has_competed && pause_ms > 0) {
        poll(NULL, 0, (int)pause_ms);
        now = usage_now();
    }
    last = now;
}
