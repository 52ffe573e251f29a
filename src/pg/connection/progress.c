#include "postgres.h"

#include "common/clock.h"
#include "pg/connection/client.h"
#include "pg/connection/progress.h"

#define NOTICE_EVERY_MS 5000

ProgressNotices progress_start(const char *function)
{
    double now = clock_ms();
    return (ProgressNotices){function, now, now};
}

void progress_notice(ProgressNotices *notices, Progress progress)
{
    double now = clock_ms();
    if (!notices->function || now - notices->last_ms < NOTICE_EVERY_MS)
        return;
    notices->last_ms = now;
    if (progress.phase == PHASE_WAIT)
        ereport(NOTICE, errmsg("%s: waiting for memory that other jobs hold", notices->function));
    else
        ereport(NOTICE, errmsg("%s: %s phase, about %.0f%% done, after %.0f s", notices->function,
                               phase_name(progress.phase), 100 * progress.fraction,
                               (now - notices->began_ms) / 1000));
}

const char *phase_name(uint32_t phase)
{
    static const char *const names[PHASE_COUNT] = {"read", "build", "compute", "return", "wait"};
    client_check(phase < PHASE_COUNT);
    return names[phase];
}
