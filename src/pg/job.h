/* Runs one job on the engine: rows in, then a stream of rows out. */
#pragma once

#include "pg/reader.h"

typedef struct JobRequest {
    const char *function;
    AlgorithmId algorithm;
    const void *parameters;
    size_t parameter_bytes;
    Relation relation;
    const ColumnList *columns;
} JobRequest;

typedef struct JobSummary {
    const char *function; /* a string literal */
    ReadReport read;
    double read_ms;
    JobReport report;
} JobSummary;

/* The result lives as long as the current memory context. */
struct RowStream *job_run(const JobRequest *request);

/* The last job that this connection completed, or NULL. */
const JobSummary *job_last(void);

const char *device_name(uint32_t kind);
