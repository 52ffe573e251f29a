#include "engine/memory/outlook.h"

#include "common/clock.h"

#define IDLE_AFTER_MS 1000

pthread_mutex_t accounts_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
Account *accounts;

static uint64_t last_stamp;

/* A resident that jobs share counts once for each stamp. */
static uint64_t bytes_of(const Account *account, const Device *device, uint64_t stamp)
{
    uint64_t bytes = account->held[place_of(device)];
    for (int i = 0; i < account->pin_count; i++)
        bytes += resident_bytes_once(account->pins[i], device, stamp);
    return bytes;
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

Outlook outlook_of(const Account *own, const Device *device)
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
        outlook.leaving += other->parker.is_leaving ? other->held[place_of(device)] : 0;
        outlook.has_running |= is_running;
        outlook.has_older_rival |= is_older && is_rival;
        outlook.has_older_waiter |= is_older && other->awaited == device;
        outlook.has_older_blocked |= is_older && is_blocked;
    }
    return outlook;
}
