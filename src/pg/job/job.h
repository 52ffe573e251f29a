/* Runs one job on the engine: rows in, unless they are resident, then a stream of rows out. */
#pragma once

#include "pg/read/reader.h"

typedef struct Bytes {
    const void *data;
    size_t size;
} Bytes;

/* An input that the caller writes itself, as one column of numbers. It may be asked twice. */
typedef struct Feed {
    void (*write)(const void *context, ChunkWriter *writer);
    const void *context;
    uint64_t rows;
} Feed;

typedef struct JobRequest {
    const char *function;
    AlgorithmId algorithm;
    Bytes parameters;
    Bytes shaping; /* the parameters that a resident input depends on; none if it is not kept */
    Bytes arguments;
    Bytes
        pattern; /* an input that is one value, kept for this role; any rows then stream past it */
    const Source *source; /* NULL, as are its columns, for a job that reads no table */
    const ColumnList *columns;
    const Source *second_source; /* optional, and only for an input that is not kept */
    const ColumnList *second_columns;
    const Feed *feed; /* in place of a source */
    RowShape output;
    bool stays_on_cpu; /* whatever irregpu.device says */
} JobRequest;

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

/* The result lives as long as the current memory context. */
struct RowStream *job_run(const JobRequest *request);

/* The last job that this connection ran, or NULL. */
const JobSummary *job_last(void);

/* Takes the report that came with a batch of rows. */
void job_update(JobSummary *summary, JobReport *report);

/* Tells of the rows with a NULL in a required column, if there were any. */
void notice_skipped_rows(const JobSummary *job, const char *roles);

const char *device_name(uint32_t kind);
