/* Where a job waits for memory, or gives way. Each returns false if the job has stopped. */
#pragma once

#include "engine/memory/account_entry.h"

/* Counts the bytes as the job's, once it may have them. */
bool reserve_for_job(Account *account, Monitor *monitor, Device *device, size_t bytes);

/* Queues until the claim fits beside those of the running jobs. */
bool wait_for_turn(Account *account, Device *device, uint64_t claim, bool waits_for_idle);

/* One that its backend has closed may still be restoring residents, whose room this would take. */
bool follow_closed_jobs(Account *account);

/* For a moment, while another job builds a resident that this one wants. */
bool wait_for_builder(Account *account);
