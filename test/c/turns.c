/*
 * A backend moves on before the engine has freed its job's memory. These are the moments between,
 * which a server shows only under load. Here the job ends exactly when another waits for it.
 */
#include "jobs.h"

#define MB ((size_t)1 << 20)
#define LIMIT (64 * MB) /* of which 16 are headroom */

typedef struct Caller Caller;
struct Caller {
    Monitor *monitor;
    Account *account;
    Workspace *workspace;
    Caller *ends_on_wait;
    bool has_waited;
};

static void end(Caller *caller)
{
    if (!caller->account)
        return;
    workspace_close(caller->workspace);
    account_close(caller->account);
    monitor_destroy(caller->monitor);
    caller->account = NULL;
}

static bool on_heartbeat(void *context, Progress progress)
{
    Caller *caller = context;
    caller->has_waited |= progress.phase == PHASE_WAIT;
    if (caller->has_waited && caller->ends_on_wait)
        end(caller->ends_on_wait);
    return true;
}

/* It stays at work, so that a slow machine does not make it look idle. */
static void begin(Caller *caller, JobOwner owner, Retry retry)
{
    caller->monitor = monitor_create(on_heartbeat, caller);
    caller->account = account_open(owner, &retry, caller->monitor);
    caller->workspace = workspace_open(devices_cpu(), caller->monitor);
    account_begin_work(caller->account);
}

static void make_idle_resident(size_t bytes)
{
    Monitor *monitor = monitor_create(NULL, NULL);
    Workspace *workspace = workspace_open(devices_cpu(), monitor);
    ResidentRequest request = {1, "graph", .key = &(ResidentKey){.versions = 1}};
    Resident *resident = resident_acquire(&request, monitor);
    ResidentThing thing = {workspace_allocate(workspace, bytes), .device = devices_cpu()};
    workspace_hand_over(workspace, &thing.holding);
    resident_publish(resident, thing, NULL);
    resident_release(resident);
    workspace_close(workspace);
    monitor_destroy(monitor);
}

static size_t drop_residents(void)
{
    size_t count;
    free(resident_list((Provenance){0}, true, &count));
    return count;
}

typedef enum Fate { RUNS_ON, FAILS, FAILS_UNHEEDED } Fate;

/* A short call fits only in place of a resident or of a large job. Says if the resident stays. */
static bool resident_survives(Fate fate)
{
    Caller large = {0};
    Caller route = {.ends_on_wait = fate == FAILS ? &large : NULL};
    make_idle_resident(6 * MB);
    begin(&large, (JobOwner){.pid = 1, .open_jobs = 1}, (Retry){0});
    bool has_memory = workspace_allocate(large.workspace, LIMIT - 8 * MB);
    if (fate != RUNS_ON)
        account_fail(large.account, &(Retry){0});
    if (fate == FAILS_UNHEEDED)
        account_end_work(large.account);

    begin(&route, (JobOwner){.pid = 2, .open_jobs = 1}, (Retry){0});
    has_memory &= workspace_allocate(route.workspace, 4 * MB) != NULL;
    report("both get their memory", "cpu", has_memory ? NULL : "one was refused");
    account_commit(route.account);
    end(&route);
    end(&large);
    return drop_residents() == 1;
}

/* A job has given way, and the call in its input has been spooled and closed since. */
static bool outer_job_waits(size_t inner_bytes)
{
    Caller inner = {0};
    Caller outer = {.ends_on_wait = &inner};
    begin(&outer, (JobOwner){.pid = 1, .open_jobs = 1}, (Retry){.claim = 1});
    begin(&inner, (JobOwner){.pid = 1, .open_jobs = 2}, (Retry){0});
    bool has_memory = workspace_allocate(inner.workspace, inner_bytes);
    account_commit(inner.account);
    has_memory &= workspace_allocate(outer.workspace, 4 * MB) != NULL;
    end(&inner);
    end(&outer);
    return has_memory && outer.has_waited;
}

static void check(const char *name, bool holds)
{
    report(name, "cpu", holds ? NULL : "it is not so");
}

int main(void)
{
    devices_configure(&(Settings){.host_memory_limit = LIMIT});
    check("a short call does not wait for a running job", !resident_survives(RUNS_ON));
    check("it waits for a failed one, and evicts nothing", resident_survives(FAILS));
    check("but not for ever, if that job's backend is stopped", !resident_survives(FAILS_UNHEEDED));
    check("a job waits for its input's call if the limit is short",
          outer_job_waits(LIMIT - 2 * MB));
    check("and if only the headroom is", outer_job_waits(LIMIT - 18 * MB));
    check("no memory is left", device_used(devices_cpu()) == 0);
    return failures != 0;
}
