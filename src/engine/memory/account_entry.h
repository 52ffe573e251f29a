/* An entry in the list of accounts, only for account.c, turns.c and outlook.c. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/device/devices.h"
#include "engine/memory/resident.h"

#define MAX_PINS (16 * MAX_INPUTS) /* each request for a derived thing takes one */

typedef struct Account Account;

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

/* The lock guards the list, and those of its entries' fields that are not atomic. */
extern pthread_mutex_t accounts_lock;
extern Account *accounts;

static inline int place_of(const Device *device)
{
    return device->status.ordinal + 1;
}

static inline uint64_t claim_on(const Account *account, const Device *device)
{
    return account->claimed_on == device ? account->claim : 0;
}
