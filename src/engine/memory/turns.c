/*
 * Shares out each device's memory between jobs, so that all that fit alone finish.
 *
 * Nobody knows beforehand exactly what a job will need, so memory is granted as it is asked for,
 * and jobs may collide. Collisions are settled by age, as in a database's wait-die rule. Each job
 * has a ticket. When memory is short, the oldest large job waits where it stands. A younger one
 * gives way: it frees everything, and its backend sends it again with the same ticket and a claim
 * of twice what it had reached. It then waits in the queue, holding nothing, until that claim fits.
 * A job on plain tables has a claim from the start, which saves most collisions.
 *
 * Short calls pass the queue: small jobs, and those that found their input resident. They may use
 * the device's headroom, unless their role's open results already hold as much. A large job may
 * only when no other is under way, so that one alone can have the whole limit.
 *
 * A backend may have several jobs: open results, and jobs whose inputs call the one at hand. If it
 * held those while it waited, two backends could block each other. So they go when that job gives
 * way: the backend spools the results to temporary files, and starts the calling jobs again. A job
 * also gives way, once, if it is these that are in its way. A backend that waits all the same is
 * stuck. That happens if it has a result that is too large to spool, or if the job that waits has
 * returned rows, and so cannot give way.
 *
 * Idle residents are evicted for an allocation only if that makes it fit. A job that can never fit
 * would still evict them piece by piece. So until it has returned rows they are only parked, and
 * they come back if it gives way, fails or is cancelled; see parking.c.
 *
 * No wait can deadlock, because a job waits for good only for memory that running jobs will free.
 * Memory that is held by its own statement, or by one that is itself stuck, is never waited for.
 * That of idle jobs, whose backends have been silent, is in doubt: they may be slow, or open
 * cursors, or waiting for one of the job's locks. The engine cannot tell. So after a while the job
 * goes back to the queue, where it holds nobody up, and its own backend looks at what theirs is
 * doing.
 */
#include "engine/memory/turns.h"

#include "common/clock.h"
#include "engine/device/buffers.h"
#include "engine/memory/background.h"
#include "engine/memory/builds.h"
#include "engine/memory/outlook.h"

#define POLL_US 2000
#define PATIENCE_MS 5000
#define IN_DEMAND_MS 10000

static bool is_small(const Device *device, uint64_t bytes)
{
    return bytes <= GREATER(device_headroom(device) / 2, BUFFER_BYTES + SLOT_BYTES);
}

/* From here to `lose_patience`, the lock is held. */
static bool has_other_jobs(const Backend *backend)
{
    return LESSER(backend->jobs, backend->open_jobs) > 1;
}

/* Whether giving way would free all that its backend holds. */
static bool can_free_all(const Account *account)
{
    return !(account->owner.keeps_results && has_other_jobs(account->backend)) &&
           !account->is_committed;
}

static bool can_free_others(const Account *account)
{
    return has_other_jobs(account->backend) && can_free_all(account);
}

/* After giving way, a job's input has its calls spooled, and one may have closed a moment ago. */
static bool inner_job_may_be_ending(const Account *account)
{
    return account->has_come_back && account->backend->jobs > account->owner.open_jobs;
}

static bool may_wait_for(const Account *account, const Monitor *monitor, const Device *device)
{
    return monitor_may_wait(monitor) && !account->never_waits[device->status.kind];
}

/* Sleeps a moment without the lock. False if the monitor has stopped. */
static bool pause_job(Account *account, Monitor *monitor, const Device *awaited)
{
    Backend *backend = account->backend;
    account->awaited = awaited;
    account->waiting_threads++;
    backend->waits++;
    backend->is_stuck = !can_free_all(account);
    pthread_mutex_unlock(&accounts_lock);
    builds_await(POLL_US);
    bool is_running = monitor_running(monitor);
    pthread_mutex_lock(&accounts_lock);
    backend->is_stuck &= --backend->waits > 0;
    account->awaited = --account->waiting_threads > 0 ? account->awaited : NULL;
    return is_running;
}

static bool give_way(Account *account, const Device *device, uint64_t claim, uint64_t ticket)
{
    claim = GREATER(claim, 2 * claim_on(account, device));
    account->retry =
        (Retry){ticket, LESSER(claim, device_limit(device)), .device_kind = device->status.kind};
    return monitor_refuse(account->monitor, SQLSTATE_OUT_OF_MEMORY, "", "the job gave way");
}

/* Gives way for want of memory that is not moving, and will not come back before that has. */
static bool step_aside(Account *account, const Device *device, size_t bytes, uint64_t ticket)
{
    give_way(account, device, 0, ticket);
    account->retry.claim = account->held[place_of(device)] + bytes;
    account->retry.waits_for_idle = true;
    return false;
}

/* For memory that no wait would bring. The job first tries without its backend's other jobs. */
static bool give_up(Account *account, Monitor *monitor, const Device *device, size_t bytes,
                    bool results_hold_it)
{
    uint64_t need = account->held[place_of(device)] + bytes;
    if (may_wait_for(account, monitor, device) && can_free_others(account) &&
        !account->has_come_back && need <= device_limit(device))
        return give_way(account, device, 2 * need, account->ticket);
    Error error = device_over_limit(device, bytes);
    if (results_hold_it)
        error_hint(
            &error,
            "Open results hold the memory. Close the cursors that irregpu_jobs lists, if any, and try again; or raise irregpu.%s_memory_limit.",
            device->status.kind == DEVICE_GPU ? "gpu" : "host");
    return monitor_fail(monitor, &error);
}

static uint64_t pooled_bytes(Device *device)
{
    return device == devices_cpu() ? buffers_idle_bytes(device) : 0;
}

/* Empties the pool and evicts idle residents, but only if that will be enough. */
static bool make_room(Monitor *monitor, Device *device, size_t bytes, uint64_t need,
                      uint64_t ceiling, double unused_ms)
{
    uint64_t to_gain = pooled_bytes(device) + residents_idle_bytes(device, unused_ms);
    if (device_used(device) + bytes > ceiling + to_gain)
        return false;
    pthread_mutex_unlock(&accounts_lock);
    device->ops->trim(device);
    while (device_used(device) + bytes > ceiling && memory_evict(monitor, device, need))
        continue;
    bool is_running = monitor_running(monitor);
    pthread_mutex_lock(&accounts_lock);
    return is_running;
}

typedef enum Verdict { GRANTED, FAILED, LOOK_AGAIN, WAIT_FOR_RUNNING, WAIT_FOR_IDLE } Verdict;

static Verdict when_short(Account *account, Monitor *monitor, const Device *device, size_t bytes,
                          const Outlook *seen, bool is_short_call)
{
    uint64_t limit = device_limit(device);
    uint64_t headroom = device_headroom(device);
    uint64_t held = account->held[place_of(device)];
    bool yields = seen->has_older_blocked || (seen->has_older_rival && !is_short_call);
    /* If nobody seems to hold the memory, another thread is freeing a resident at this moment. */
    bool may_be_freed =
        seen->has_running || seen->idle > 0 || !is_short_call || seen->role_results <= headroom;
    bool has_memory = held > 0 || can_free_others(account);
    if (yields && has_memory && !account->is_committed)
        give_way(account, device, (is_short_call ? 1 : 2) * (held + bytes), account->ticket);
    else if (seen->own + seen->stuck + bytes <= limit && may_be_freed) {
        uint64_t lasting = seen->own + seen->stuck + seen->idle +
                           (is_short_call && seen->lasting_role_results > headroom ? headroom : 0);
        return seen->has_running && lasting + bytes <= limit ? WAIT_FOR_RUNNING : WAIT_FOR_IDLE;
    } else if (seen->stuck > 0 && can_free_all(account) && !has_memory)
        return WAIT_FOR_RUNNING;
    else if (seen->stuck > 0 && can_free_all(account))
        step_aside(account, device, bytes, 0); /* to the back, so that the stuck can finish */
    else if (inner_job_may_be_ending(account))
        return WAIT_FOR_IDLE;
    else
        give_up(account, monitor, device, bytes,
                seen->stuck > 0 || has_other_jobs(account->backend));
    return FAILED;
}

static Verdict judge(Account *account, Monitor *monitor, Device *device, size_t bytes)
{
    uint64_t limit = device_limit(device);
    uint64_t headroom = device_headroom(device);
    uint64_t need = account->held[place_of(device)] + bytes;
    bool may_wait = may_wait_for(account, monitor, device);
    Outlook seen = outlook_of(account, device);
    /* A backend does not wait for the end of a job that it has closed, so its next one has to. */
    if (account->backend->jobs > account->backend->open_jobs &&
        device_used(device) + bytes > limit - headroom)
        return WAIT_FOR_RUNNING;
    if (seen.own + bytes > limit) {
        if (may_wait && inner_job_may_be_ending(account))
            return WAIT_FOR_IDLE;
        give_up(account, monitor, device, bytes, has_other_jobs(account->backend));
        return FAILED;
    }
    bool is_short_call = is_small(device, need) || (account->found_resident && need <= headroom);
    if (!is_short_call && !account->found_resident && !account->is_admitted[place_of(device)]) {
        if (may_wait && seen.has_older_waiter && can_free_all(account)) {
            give_way(account, device, 2 * need, account->ticket);
            return FAILED;
        }
        account->is_admitted[place_of(device)] = true;
    }

    bool has_company = seen.claimed > 0 && seen.stuck == 0;
    /* A result that computes its next batch cannot give way, and its backend may have moved on. */
    bool has_headroom =
        account->is_committed ||
        (is_short_call ? seen.role_results <= headroom : !seen.has_older_rival && !has_company);
    uint64_t ceiling = has_headroom ? limit : limit - headroom;
    if (device_reserve(device, bytes, ceiling))
        return GRANTED;
    if (background_give_way())
        return WAIT_FOR_RUNNING;
    /* A job reports its failure before it frees its memory. No resident goes for that moment. */
    if (may_wait && seen.leaving > 0 &&
        device_used(device) + bytes <= ceiling + pooled_bytes(device) + seen.leaving)
        return WAIT_FOR_RUNNING;
    /* A graph that routes are using is not given up only so that other jobs can run side by side.
     */
    bool can_follow = is_short_call
                          ? has_company && device_used(device) + bytes <= ceiling + seen.passing
                          : has_company;
    if (make_room(monitor, device, bytes, need, ceiling, may_wait && can_follow ? IN_DEMAND_MS : 0))
        return LOOK_AGAIN;
    /* A job that ran alone may have kept the headroom too, and must not shut other roles out. */
    if (is_short_call && seen.role_results <= headroom &&
        GREATER(seen.other_results, seen.idle) > limit - headroom &&
        device_reserve(device, bytes, limit + headroom))
        return GRANTED;
    if (may_wait)
        return when_short(account, monitor, device, bytes, &seen, is_short_call);
    give_up(account, monitor, device, bytes, false);
    return FAILED;
}

static bool lose_patience(Account *account, Monitor *monitor, const Device *device, size_t bytes)
{
    Outlook seen = outlook_of(account, device);
    if (account->is_committed || seen.own + bytes > device_limit(device) ||
        seen.own + seen.stuck + seen.idle + bytes <= device_limit(device))
        return give_up(account, monitor, device, bytes, true);
    return step_aside(account, device, bytes, account->ticket);
}

static bool reserve_in_turn(Account *account, Monitor *monitor, Device *device, size_t bytes)
{
    Verdict verdict;
    bool has_waited = false;
    pthread_mutex_lock(&accounts_lock);
    for (double hopeful_at = clock_ms();
         (verdict = judge(account, monitor, device, bytes)) > FAILED;) {
        if (verdict == LOOK_AGAIN)
            continue;
        if (!has_waited)
            monitor_count_waiters(account->monitor, 1);
        has_waited = true;
        hopeful_at = verdict == WAIT_FOR_RUNNING ? clock_ms() : hopeful_at;
        if (clock_ms() - hopeful_at > PATIENCE_MS
                ? !lose_patience(account, monitor, device, bytes)
                : !pause_job(account, monitor, verdict == WAIT_FOR_RUNNING ? device : NULL))
            break;
    }
    pthread_mutex_unlock(&accounts_lock);
    if (has_waited)
        monitor_count_waiters(account->monitor, -1);
    return verdict == GRANTED;
}

bool reserve_for_job(Account *account, Monitor *monitor, Device *device, size_t bytes)
{
    _Atomic uint64_t *held = &account->held[place_of(device)];
    bool has_had_turn = account->is_admitted[place_of(device)] || account->found_resident ||
                        is_small(device, *held + bytes);
    if (!(has_had_turn &&
          device_reserve(device, bytes, device_limit(device) - device_headroom(device))) &&
        !reserve_in_turn(account, monitor, device, bytes))
        return false;
    *held += bytes;
    return true;
}

bool wait_for_turn(Account *account, Device *device, uint64_t claim, bool waits_for_idle)
{
    if ((is_small(device, claim) && !waits_for_idle) || account->never_waits[device->status.kind])
        return true;
    monitor_count_waiters(account->monitor, 1);
    pthread_mutex_lock(&accounts_lock);
    account->is_queued = true;
    bool is_running = true;
    /* Its backend's other jobs would wait with it. It goes ahead, and frees them if it gives way.
     */
    while (is_running && !can_free_others(account)) {
        Outlook seen = outlook_of(account, device);
        uint64_t limit = device_limit(device);
        uint64_t lasting = seen.own + seen.stuck + seen.idle;
        bool is_behind_idle = waits_for_idle && seen.idle > 0 && lasting + claim > limit;
        /* The jobs ahead may be waiting for what this one's statement holds. */
        bool is_behind_others =
            (seen.has_older_waiter && can_free_all(account)) ||
            (seen.claimed > 0 && lasting + seen.claimed + claim > limit - device_headroom(device));
        monitor_set_awaited_pid(account->monitor, is_behind_idle ? seen.idle_pid : 0);
        if (!is_behind_idle && !is_behind_others)
            break;
        is_running = pause_job(account, account->monitor, is_behind_idle ? NULL : device);
    }
    account->is_queued = false;
    account->is_admitted[place_of(device)] = true;
    account->claimed_on = device;
    account->claim = claim;
    pthread_mutex_unlock(&accounts_lock);
    monitor_count_waiters(account->monitor, -1);
    return is_running;
}

bool follow_closed_jobs(Account *account)
{
    const Backend *backend = account->backend;
    bool is_running = true;
    pthread_mutex_lock(&accounts_lock);
    while (is_running && backend->has_evicted && backend->jobs > backend->open_jobs)
        is_running = pause_job(account, account->monitor, NULL);
    pthread_mutex_unlock(&accounts_lock);
    return is_running;
}

/* The builder may be waiting for the very memory that this job holds. */
bool wait_for_builder(Account *account)
{
    pthread_mutex_lock(&accounts_lock);
    bool is_in_the_way = false;
    for (const Account *other = accounts; other; other = other->next)
        is_in_the_way |= other->awaited && !other->is_queued;
    bool is_running = is_in_the_way && !account->is_committed
                          ? give_way(account, devices_cpu(), device_headroom(devices_cpu()), 0)
                          : pause_job(account, account->monitor, NULL);
    pthread_mutex_unlock(&accounts_lock);
    return is_running;
}
