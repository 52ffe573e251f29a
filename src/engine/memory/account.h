/* A job's share of the memory, and its place among the jobs that wait for more. */
#pragma once

#include "engine/device/buffers.h"
#include "engine/memory/resident.h"

typedef struct Account Account;

/* Becomes the monitor's budget. A ticket of 0 goes to the back of the queue. NULL on failure. */
Account *account_open(JobOwner owner, const Retry *retry, Monitor *monitor);

/* Releases its residents, and restores those parked for it. Its own memory must have gone. */
void account_close(Account *account);

uint32_t account_role(const Account *account);

/* Around the handling of each request. A job that has had none for a while is idle. */
void account_begin_work(Account *account);
void account_end_work(Account *account);

/*
 * Waits until it is the job's turn and its claim fits beside those of the running jobs. A job that
 * `can_fall_back` on the CPU never waits for a GPU, now or later.
 */
bool account_admit(Account *account, Device *device, uint64_t claim, bool waits_for_idle,
                   bool can_fall_back);

/* The job is about to return rows, and can then not be run again. Its evictions are now final. */
void account_commit(Account *account);

/*
 * The backend is about to learn that the job has failed. Returns whether that was only to give
 * way to another, and if so what to bring when it comes back.
 */
bool account_fail(Account *account, Retry *retry);

/* A limit on this kind of device with which the job, run alone, would have had enough. */
uint64_t account_peak_bytes(const Account *account, DeviceKind kind);

/* A connection's buffer. `monitor` is the job's or that of a part. */
Buffer *account_borrow_buffer(Account *account, Monitor *monitor);
void account_return_buffer(Account *account, Buffer *buffer, bool is_reusable);

/* As resident_acquire, but it waits for another job's building. It lasts as long as the account. */
Resident *account_acquire(Account *account, const ResidentRequest *request);

/* As resident_acquire_base. A job that keeps the base, to derive its input, is a short call. */
Resident *account_acquire_base(Account *account, const ResidentRequest *request);
void account_keep_base(Account *account);

Resident *account_acquire_index(Account *account, const ResidentRequest *request);

void account_release(Account *account, Resident *resident);

/* How many residents the job holds, and the release of all that it has acquired since then. */
size_t account_held(const Account *account);
void account_release_since(Account *account, size_t held);

void account_publish(Account *account, Resident *resident, ResidentThing thing);
