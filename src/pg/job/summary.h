/* What a job has done, for EXPLAIN and irregpu_last_job(). */
#pragma once

#include "pg/read/chunk_writer.h"

typedef struct JobSummary {
    uint64_t number;      /* within this connection */
    const char *function; /* a string literal */
    const char *reader;   /* another */
    Oid role;
    int workers;
    ReadTally sent;
    uint64_t rows_hashed;
    double read_ms;
    double fingerprint_ms;
    JobReport report;
} JobSummary;

/* The last job that this connection ran, or NULL. */
const JobSummary *job_last(void);

/* Takes the report that came with a batch of rows. */
void job_update(JobSummary *summary, JobReport *report);

const char *device_name(uint32_t kind);
