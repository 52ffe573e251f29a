/* What a job that wants memory can expect of the others. turns.c decides by this. */
#pragma once

#include "engine/memory/account_entry.h"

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
    uint64_t leaving; /* by jobs that have failed, and whose backends are about to close them */
    bool has_running;
    bool has_older_rival;   /* a large job that is under way */
    bool has_older_waiter;  /* in the queue, or where it stands */
    bool has_older_blocked; /* where it stands */
} Outlook;

/* The caller holds the lock. */
Outlook outlook_of(const Account *own, const Device *device);
