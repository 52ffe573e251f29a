/* One call of an algorithm, from its first chunk of input to its last batch of output. */
#pragma once

#include "engine/device/buffers.h"
#include "engine/monitor.h"

typedef struct Job Job;

Job *job_create(const JobOrder *order, Heartbeat heartbeat, void *context, Error *error);
void job_destroy(Job *job);

Monitor *job_monitor(Job *job);
JobStatus job_status(Job *job);

/* Any number of threads may add chunks until the job runs. A failure shows in the monitor. */
void job_add_chunk(Job *job, Buffer *buffer, const ChunkNote *note);
void job_add_overflow(Job *job, const Buffer *buffer, const OverflowNote *note);
void job_add_arguments(Job *job, const Buffer *buffer, uint32_t bytes);
void job_add_pattern(Job *job, const Buffer *buffer, uint32_t bytes);

/* When one of these returns false, job_failure says why. */
bool job_find_input(Job *job, const ResidentKey *key, bool *found);
bool job_open_stream(Job *job);
bool job_run(Job *job, uint64_t rows_sent, Buffer *buffer, Batch *first);
bool job_fetch(Job *job, Buffer *buffer, Fetch fetch, Batch *batch);
Failure job_failure(Job *job);
