/*
 * Keeps count of what each job holds: its own memory, its buffers and the residents that it has
 * pinned. turns.c decides when it may have more.
 */
#include "engine/memory/account.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "common/atomics.h"
#include "common/clock.h"
#include "engine/memory/builds.h"
#include "engine/memory/turns.h"
#include "engine/slabs.h"
#include "engine/threads.h"

#define PEAK_MARGIN_DIVISOR 64
/* Each has a thread, two descriptors and several mappings, of which the system has only so many. */
#define MAX_RESULTS_PER_ROLE 2000

static uint64_t last_ticket;

static void count_in_use(Account *account, const Device *device, int64_t bytes)
{
    uint64_t in_use = atomic_fetch_add(&account->in_use[place_of(device)], bytes) + bytes;
    atomic_raise64(&account->peak[device->status.kind],
                   in_use + task_count_memory(device->status.kind, bytes));
}

static bool take(Budget *budget, Monitor *monitor, Device *device, size_t bytes)
{
    if (!reserve_for_job((Account *)budget, monitor, device, bytes))
        return false;
    count_in_use((Account *)budget, device, (int64_t)bytes);
    return true;
}

static bool evict(Budget *budget, Monitor *monitor, Device *device, uint64_t need)
{
    Account *account = (Account *)budget;
    account->backend->has_evicted = true;
    return residents_evict_one(device, need, account->is_committed ? NULL : &account->parker,
                               monitor);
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
    pthread_mutex_lock(&accounts_lock);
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
    pthread_mutex_unlock(&accounts_lock);
    if (account->backend != backend)
        free(backend);
    monitor_set_budget(monitor, &account->budget);
    return account;
}

void account_close(Account *account)
{
    pthread_mutex_lock(&accounts_lock);
    int pins = account->pin_count;
    account->pin_count = 0;
    pthread_mutex_unlock(&accounts_lock);
    while (pins > 0)
        resident_release(account->pins[--pins]);
    account->parker.is_leaving = true;
    residents_settle(&account->parker, true);

    pthread_mutex_lock(&accounts_lock);
    Account **link = &accounts;
    while (*link != account)
        link = &(*link)->next;
    *link = account->next;
    if (--account->backend->jobs == 0)
        free(account->backend);
    pthread_mutex_unlock(&accounts_lock);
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
    pthread_mutex_lock(&accounts_lock);
    for (const Account *each = accounts; each; each = each->next)
        results += each->owner.role == account->owner.role && each->is_committed;
    pthread_mutex_unlock(&accounts_lock);
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    if (results > 0)
        getrlimit(RLIMIT_NOFILE, &files);
    unsigned most = LESSER(MAX_RESULTS_PER_ROLE, files.rlim_cur / 4);
    return results < most ||
           monitor_refuse(account->monitor, SQLSTATE_INSUFFICIENT_RESOURCES, "Close some cursors.",
                          "too many irregpu results are open for this role, which may have %u",
                          most);
}

bool account_admit(Account *account, Device *device, uint64_t claim, bool waits_for_idle,
                   bool can_fall_back)
{
    account->never_waits[DEVICE_GPU] = can_fall_back;
    return follow_closed_jobs(account) && role_may_open_more(account) &&
           wait_for_turn(account, device, claim, waits_for_idle);
}

void account_commit(Account *account)
{
    pthread_mutex_lock(&accounts_lock);
    account->is_committed = true;
    account->claim = 0;
    pthread_mutex_unlock(&accounts_lock);
    residents_settle(&account->parker, false);
}

bool account_fail(Account *account, Retry *retry)
{
    account->parker.is_leaving = true;
    pthread_mutex_lock(&accounts_lock);
    *retry = account->retry;
    pthread_mutex_unlock(&accounts_lock);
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
    } else if (reserve_for_job(account, monitor, host, BUFFER_BYTES) &&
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

static Resident *pin(Account *account, Resident *resident)
{
    if (account->pin_count == MAX_PINS)
        abort();
    pthread_mutex_lock(&accounts_lock);
    account->pins[account->pin_count++] = resident;
    pthread_mutex_unlock(&accounts_lock);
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
    pthread_mutex_lock(&accounts_lock);
    Resident **place = account->pins;
    while (*place != resident)
        place++;
    *place = account->pins[--account->pin_count];
    pthread_mutex_unlock(&accounts_lock);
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
