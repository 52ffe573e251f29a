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
#include "engine/memory/account.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "common/atomics.h"
#include "common/clock.h"
#include "engine/device/devices.h"
#include "engine/memory/background.h"
#include "engine/memory/builds.h"
#include "engine/slabs.h"
#include "engine/threads.h"

#define POLL_US 2000
#define IDLE_AFTER_MS 1000
#define PATIENCE_MS 5000
#define IN_DEMAND_MS 10000
#define PEAK_MARGIN_DIVISOR 64
/* Each has a thread, two descriptors and several mappings, of which the system has only so many. */
#define MAX_RESULTS_PER_ROLE 2000
#define MAX_PINS (16 * MAX_INPUTS) /* each request for a derived thing takes one */

/* The jobs of one backend move together: while one of them waits, the others cannot end. */
typedef struct Backend {
    int32_t pid;
    unsigned jobs;
    unsigned open_jobs; /* as it said last; any more have been closed, and are about to end */
    unsigned waits;
    bool is_stuck; /* it waits, and cannot free all that it holds by giving way */
    atomic_bool has_evicted;
} Backend;

struct Account {
    Budget budget;
    Account *next;
    Backend *backend;
    JobOwner owner;
    Monitor *monitor;
    uint64_t ticket;
    Retry retry;        /* with a claim, once it has given way */
    bool has_come_back; /* after giving way; or the job whose input calls it has */
    bool never_waits[DEVICE_KINDS];
    atomic_bool is_committed;
    atomic_bool found_resident;
    atomic_uint requests;
    _Atomic double last_active;

    _Atomic uint64_t held[1 + MAX_GPUS];   /* by device */
    _Atomic uint64_t in_use[1 + MAX_GPUS]; /* without its buffers, but with its residents */
    uint64_t peak[DEVICE_KINDS];           /* of that */
    atomic_uint buffers_borrowed;
    Resident *pins[MAX_PINS];
    int pin_count;
    Parker parker;

    atomic_bool is_admitted[1 + MAX_GPUS]; /* it has had its turn there, as a large job */
    const Device *claimed_on;
    _Atomic uint64_t claim;
    const Device *awaited; /* while it waits for memory that running jobs will free */
    unsigned waiting_threads;
    bool is_queued;
};

/* What the jobs hold of a device, by how soon they will free it, as one of them sees it. */
typedef struct Outlook {
    uint64_t own; /* by its own backend */
    uint64_t stuck;
    uint64_t idle;
    int32_t idle_pid;              /* of the backend that has most of that */
    uint64_t claimed;              /* by the large jobs that are under way */
    uint64_t role_results;         /* the open results of its role */
    uint64_t lasting_role_results; /* those of them that no running job will close */
    uint64_t other_results;
    uint64_t passing; /* held by the short calls that are running */
    bool has_running;
    bool has_older_rival;   /* a large job that is under way */
    bool has_older_waiter;  /* in the queue, or where it stands */
    bool has_older_blocked; /* where it stands */
} Outlook;

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static Account *accounts;
static uint64_t last_ticket;
static uint64_t last_stamp;

static int place_of(const Device *device)
{
    return device->status.ordinal + 1;
}

static bool is_small(const Device *device, uint64_t bytes)
{
    return bytes <= GREATER(device_headroom(device) / 2, BUFFER_BYTES + SLOT_BYTES);
}

/* From here to `take`, the lock is held. A resident that jobs share counts once for each stamp. */
static uint64_t bytes_of(const Account *account, const Device *device, uint64_t stamp)
{
    uint64_t bytes = account->held[place_of(device)];
    for (int i = 0; i < account->pin_count; i++)
        bytes += resident_bytes_once(account->pins[i], device, stamp);
    return bytes;
}

static uint64_t claim_on(const Account *account, const Device *device)
{
    return account->claimed_on == device ? account->claim : 0;
}

static bool is_idle(const Account *account)
{
    return account->requests == 0 && clock_ms() - account->last_active > IDLE_AFTER_MS;
}

/* The job that waits can still free its own memory, unless it has returned rows. */
static bool is_stuck(const Account *account)
{
    return account->backend->is_stuck && (account->is_committed || account->waiting_threads == 0);
}

static void add_up_holdings(const Account *own, const Device *device, Outlook *outlook)
{
    uint64_t stamp = ++last_stamp;
    for (const Account *each = accounts; each; each = each->next)
        outlook->own += each->backend == own->backend ? bytes_of(each, device, stamp) : 0;
    for (const Account *each = accounts; each; each = each->next)
        if (each->backend != own->backend && is_stuck(each))
            outlook->stuck += bytes_of(each, device, stamp);
    uint64_t most = 0;
    for (const Account *each = accounts; each; each = each->next) {
        bool is_counted = each->backend == own->backend || is_stuck(each);
        uint64_t bytes = is_idle(each) && !is_counted ? bytes_of(each, device, stamp) : 0;
        outlook->idle += bytes;
        outlook->idle_pid = bytes > most ? each->backend->pid : outlook->idle_pid;
        most = GREATER(most, bytes);
    }
    stamp = ++last_stamp;
    for (const Account *each = accounts; each; each = each->next) {
        if (each->is_committed && each->owner.role != own->owner.role)
            outlook->other_results += bytes_of(each, device, stamp);
        if (!each->is_committed || each->owner.role != own->owner.role || each == own)
            continue;
        const Backend *backend = each->backend;
        outlook->role_results += each->held[place_of(device)];
        if (backend == own->backend || backend->is_stuck || is_idle(each))
            outlook->lasting_role_results += each->held[place_of(device)];
    }
}

static Outlook outlook_of(const Account *own, const Device *device)
{
    Outlook outlook = {0};
    add_up_holdings(own, device, &outlook);
    for (const Account *other = accounts; other; other = other->next) {
        if (other->backend == own->backend || is_idle(other))
            continue;
        bool is_older = other->ticket < own->ticket;
        bool is_running = !other->is_queued && !is_stuck(other);
        bool is_blocked = !other->is_queued && other->awaited == device;
        bool is_rival = (is_running || is_blocked) && other->is_admitted[place_of(device)];
        outlook.claimed +=
            is_rival ? GREATER(claim_on(other, device), other->held[place_of(device)]) : 0;
        outlook.passing += is_running && !is_rival ? other->held[place_of(device)] : 0;
        outlook.has_running |= is_running;
        outlook.has_older_rival |= is_older && is_rival;
        outlook.has_older_waiter |= is_older && other->awaited == device;
        outlook.has_older_blocked |= is_older && is_blocked;
    }
    return outlook;
}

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
    pthread_mutex_unlock(&lock);
    builds_await(POLL_US);
    bool is_running = monitor_running(monitor);
    pthread_mutex_lock(&lock);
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

static bool evict(Budget *budget, Monitor *monitor, Device *device, uint64_t need)
{
    Account *account = (Account *)budget;
    account->backend->has_evicted = true;
    return residents_evict_one(device, need, account->is_committed ? NULL : &account->parker,
                               monitor);
}

/* Empties the pool and evicts idle residents, but only if that will be enough. */
static bool make_room(Monitor *monitor, Device *device, size_t bytes, uint64_t need,
                      uint64_t ceiling, double unused_ms)
{
    uint64_t pooled = device == devices_cpu() ? buffers_idle_bytes(device) : 0;
    if (device_used(device) + bytes > ceiling + pooled + residents_idle_bytes(device, unused_ms))
        return false;
    pthread_mutex_unlock(&lock);
    device->ops->trim(device);
    while (device_used(device) + bytes > ceiling && memory_evict(monitor, device, need))
        continue;
    bool is_running = monitor_running(monitor);
    pthread_mutex_lock(&lock);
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
        /* A job that its input calls may have been spooled and closed a moment ago. */
        if (may_wait && account->has_come_back && account->backend->jobs > account->owner.open_jobs)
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
    pthread_mutex_lock(&lock);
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
    pthread_mutex_unlock(&lock);
    if (has_waited)
        monitor_count_waiters(account->monitor, -1);
    return verdict == GRANTED;
}

static bool reserve(Account *account, Monitor *monitor, Device *device, size_t bytes)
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

static void count_in_use(Account *account, const Device *device, int64_t bytes)
{
    uint64_t in_use = atomic_fetch_add(&account->in_use[place_of(device)], bytes) + bytes;
    atomic_raise64(&account->peak[device->status.kind],
                   in_use + task_count_memory(device->status.kind, bytes));
}

static bool take(Budget *budget, Monitor *monitor, Device *device, size_t bytes)
{
    if (!reserve((Account *)budget, monitor, device, bytes))
        return false;
    count_in_use((Account *)budget, device, (int64_t)bytes);
    return true;
}

static void disown(Budget *budget, Device *device, size_t bytes)
{
    ((Account *)budget)->held[place_of(device)] -= bytes;
    count_in_use((Account *)budget, device, -(int64_t)bytes);
}

Account *account_open(JobOwner owner, const Retry *retry, Monitor *monitor)
{
    Account *account = calloc(1, sizeof *account);
    Backend *backend = calloc(1, sizeof *backend);
    if (!account || !backend) {
        free(account);
        free(backend);
        return NULL;
    }
    *account = (Account){{take, disown, evict}, .backend = backend, owner, monitor};
    backend->pid = owner.pid;
    pthread_mutex_lock(&lock);
    account->ticket = retry->ticket ? retry->ticket : ++last_ticket;
    account->has_come_back = retry->claim > 0;
    for (const Account *other = accounts; other; other = other->next) {
        if (other->owner.pid != owner.pid)
            continue;
        account->backend = other->backend;
        /* A job that another's input calls is as old as that one. */
        if (!other->is_committed && other->owner.open_jobs < owner.open_jobs) {
            account->ticket = LESSER(account->ticket, other->ticket);
            account->has_come_back |= other->has_come_back;
        }
    }
    account->backend->jobs++;
    account->backend->open_jobs = GREATER(owner.open_jobs, 1);
    account->last_active = clock_ms();
    account->next = accounts;
    accounts = account;
    pthread_mutex_unlock(&lock);
    if (account->backend != backend)
        free(backend);
    monitor_set_budget(monitor, &account->budget);
    return account;
}

void account_close(Account *account)
{
    pthread_mutex_lock(&lock);
    int pins = account->pin_count;
    account->pin_count = 0;
    pthread_mutex_unlock(&lock);
    while (pins > 0)
        resident_release(account->pins[--pins]);
    account->parker.is_leaving = true;
    residents_settle(&account->parker, true);

    pthread_mutex_lock(&lock);
    Account **link = &accounts;
    while (*link != account)
        link = &(*link)->next;
    *link = account->next;
    if (--account->backend->jobs == 0)
        free(account->backend);
    pthread_mutex_unlock(&lock);
    free(account);
}

uint32_t account_role(const Account *account)
{
    return account->owner.role;
}

void account_begin_work(Account *account)
{
    account->requests++;
}

void account_end_work(Account *account)
{
    account->last_active = clock_ms();
    account->requests--;
}

static bool role_may_open_more(const Account *account)
{
    unsigned results = 0;
    pthread_mutex_lock(&lock);
    for (const Account *each = accounts; each; each = each->next)
        results += each->owner.role == account->owner.role && each->is_committed;
    pthread_mutex_unlock(&lock);
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    if (results > 0)
        getrlimit(RLIMIT_NOFILE, &files);
    unsigned most = LESSER(MAX_RESULTS_PER_ROLE, files.rlim_cur / 4);
    return results < most ||
           monitor_refuse(account->monitor, SQLSTATE_INSUFFICIENT_RESOURCES, "Close some cursors.",
                          "too many irregpu results are open for this role, which may have %u",
                          most);
}

/* One that its backend has closed may still be restoring residents, whose room this would take. */
static bool follow_closed_jobs(Account *account)
{
    const Backend *backend = account->backend;
    bool is_running = true;
    pthread_mutex_lock(&lock);
    while (is_running && backend->has_evicted && backend->jobs > backend->open_jobs)
        is_running = pause_job(account, account->monitor, NULL);
    pthread_mutex_unlock(&lock);
    return is_running;
}

bool account_admit(Account *account, Device *device, uint64_t claim, bool waits_for_idle,
                   bool can_fall_back)
{
    account->never_waits[DEVICE_GPU] = can_fall_back;
    if (!follow_closed_jobs(account) || !role_may_open_more(account))
        return false;
    if ((is_small(device, claim) && !waits_for_idle) || account->never_waits[device->status.kind])
        return true;
    monitor_count_waiters(account->monitor, 1);
    pthread_mutex_lock(&lock);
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
    pthread_mutex_unlock(&lock);
    monitor_count_waiters(account->monitor, -1);
    return is_running;
}

void account_commit(Account *account)
{
    pthread_mutex_lock(&lock);
    account->is_committed = true;
    account->claim = 0;
    pthread_mutex_unlock(&lock);
    residents_settle(&account->parker, false);
}

bool account_fail(Account *account, Retry *retry)
{
    account->parker.is_leaving = true;
    pthread_mutex_lock(&lock);
    *retry = account->retry;
    pthread_mutex_unlock(&lock);
    return retry->claim > 0;
}

/*
 * The margin is for threads that race otherwise on the next run. The chunks of parallel readers
 * come in any order, which can cost one more slab. Their buffers count as if they stayed to the
 * end.
 */
uint64_t account_peak_bytes(const Account *account, DeviceKind kind)
{
    uint64_t peak = atomic_peek64(&account->peak[kind]);
    uint64_t slab = account->buffers_borrowed > 1 ? LESSER(peak / 8, MAX_SLAB_BYTES) : 0;
    uint64_t buffers = kind == DEVICE_CPU ? account->buffers_borrowed * BUFFER_BYTES : 0;
    return peak + GREATER(peak / PEAK_MARGIN_DIVISOR, slab) + buffers;
}

Buffer *account_borrow_buffer(Account *account, Monitor *monitor)
{
    Device *host = devices_cpu();
    Buffer *buffer = buffer_borrow_idle();
    if (buffer) {
        account->held[place_of(host)] += BUFFER_BYTES;
    } else if (reserve(account, monitor, host, BUFFER_BYTES) &&
               !(buffer = buffer_create(monitor))) {
        account->held[place_of(host)] -= BUFFER_BYTES;
        device_unreserve(host, BUFFER_BYTES);
    }
    account->buffers_borrowed += buffer != NULL;
    return buffer;
}

void account_return_buffer(Account *account, Buffer *buffer, bool is_reusable)
{
    (is_reusable ? buffer_return : buffer_destroy)(devices_cpu(), buffer);
    account->held[place_of(devices_cpu())] -= BUFFER_BYTES;
}

static void count_resident(Account *account, const Resident *resident, int64_t sign)
{
    const Device *device = resident_thing(resident)->device;
    count_in_use(account, device, sign * (int64_t)resident_bytes(resident, device));
    if (device != devices_cpu())
        count_in_use(account, devices_cpu(),
                     sign * (int64_t)resident_bytes(resident, devices_cpu()));
}

/* The builder may be waiting for the very memory that this job holds. */
static bool wait_for_builder(Account *account)
{
    pthread_mutex_lock(&lock);
    bool is_in_the_way = false;
    for (const Account *other = accounts; other; other = other->next)
        is_in_the_way |= other->awaited && !other->is_queued;
    bool is_running = is_in_the_way && !account->is_committed
                          ? give_way(account, devices_cpu(), device_headroom(devices_cpu()), 0)
                          : pause_job(account, account->monitor, NULL);
    pthread_mutex_unlock(&lock);
    return is_running;
}

static Resident *pin(Account *account, Resident *resident)
{
    if (account->pin_count == MAX_PINS)
        abort();
    pthread_mutex_lock(&lock);
    account->pins[account->pin_count++] = resident;
    pthread_mutex_unlock(&lock);
    if (resident_thing(resident))
        count_resident(account, resident, 1);
    return resident;
}

Resident *account_acquire(Account *account, const ResidentRequest *request)
{
    Resident *resident;
    while (!(resident = resident_acquire(request, account->monitor)))
        if (!wait_for_builder(account))
            return NULL;
    if (resident_thing(resident))
        account->found_resident = true;
    return pin(account, resident);
}

Resident *account_acquire_base(Account *account, const ResidentRequest *request)
{
    Resident *base = resident_acquire_base(request);
    return base ? pin(account, base) : NULL;
}

Resident *account_acquire_index(Account *account, const ResidentRequest *request)
{
    Resident *index = resident_acquire_index(request);
    return index ? pin(account, index) : NULL;
}

void account_keep_base(Account *account)
{
    account->found_resident = true;
}

void account_release(Account *account, Resident *resident)
{
    bool is_built = resident_thing(resident) != NULL;
    if (is_built)
        count_resident(account, resident, -1);
    pthread_mutex_lock(&lock);
    Resident **place = account->pins;
    while (*place != resident)
        place++;
    *place = account->pins[--account->pin_count];
    pthread_mutex_unlock(&lock);
    resident_release(resident);
    if (!is_built)
        builds_announce();
}

size_t account_held(const Account *account)
{
    return account->pin_count;
}

void account_release_since(Account *account, size_t held)
{
    while (account_held(account) > held)
        account_release(account, account->pins[account->pin_count - 1]);
}

void account_publish(Account *account, Resident *resident, ResidentThing thing)
{
    resident_publish(resident, thing, &account->parker);
    builds_announce();
    count_resident(account, resident, 1);
}
