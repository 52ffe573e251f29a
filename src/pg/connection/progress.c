#include "postgres.h"

#include "common/clock.h"
#include "pg/connection/client.h"
#include "pg/connection/progress.h"
#include "pgstat.h"
#include "storage/proc.h"
#include "storage/procarray.h"

#define NOTICE_EVERY_MS 5000
#define MAX_HOPELESS_LOOKS 10 /* the engine reports twice a second */

ProgressNotices progress_start(const char *function)
{
    double now = clock_ms();
    return (ProgressNotices){function, now, now, 0};
}

/* One that waits for its client has an open cursor, and one that waits for a lock may want ours. */
static bool is_at_work(int pid)
{
    const volatile PGPROC *backend = BackendPidGetProc(pid);
    uint32 wait_class = backend ? backend->wait_event_info & 0xFF000000 : 0;
    return wait_class != PG_WAIT_CLIENT && wait_class != PG_WAIT_LOCK;
}

void progress_notice(ProgressNotices *notices, Progress progress)
{
    if (progress.awaited_pid && !is_at_work(progress.awaited_pid) &&
        notices->hopeless_looks++ == MAX_HOPELESS_LOOKS)
        ereport(
            ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
            errmsg("%s cannot get its memory", notices->function),
            errdetail("Process %d holds the memory, and waits for its client or for a lock.",
                      progress.awaited_pid),
            errhint(
                "Close the cursors that irregpu_jobs lists and try again, or raise irregpu.host_memory_limit or irregpu.gpu_memory_limit."));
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
