/* One call of an algorithm, from its wait for a turn to its last batch of output. */
#pragma once

#include "engine/job/lookup.h"
#include "engine/memory/account.h"

typedef struct Job Job;

/* NULL if there is no memory even for that. */
Job *job_create(const JobOrder *order, Heartbeat heartbeat, void *context);
void job_destroy(Job *job);

Monitor *job_monitor(Job *job);
Account *job_account(Job *job);
Intake *job_intake(Job *job);
Lookup *job_lookup(Job *job);
JobStatus job_status(Job *job);

/* These come in this order. When one returns false, job_failure says why. */
bool job_admit(Job *job);
void job_describe_inputs(const Job *job, Welcome *welcome);
bool job_find_ahead(Job *job, bool *has_all_inputs);
bool job_find_input(Job *job, const ResidentKey *key, Buffer *buffer, bool *found);
bool job_open_stream(Job *job);
bool job_run(Job *job, uint64_t rows_sent, Buffer *buffer, Batch *first);
bool job_fetch(Job *job, Buffer *buffer, Fetch fetch, Batch *batch);
Failure job_failure(Job *job);
