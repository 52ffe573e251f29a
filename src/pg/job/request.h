/* What a function asks of the engine. */
#pragma once

#include "pg/bytes.h"
#include "pg/read/chunk_writer.h"
#include "pg/read/input_table.h"

/* An input that the caller writes itself, as one column of numbers. It may be asked twice. */
typedef struct Feed {
    void (*write)(const void *context, ChunkWriter *writer);
    const void *context;
    uint64_t rows;
} Feed;

/* A result's columns are numbers, but for those that are TEXT_AT their place. */
typedef struct ResultColumns {
    int count;
    uint64_t texts;
} ResultColumns;

#define TEXT_AT(column) ((uint64_t)1 << (column))
#define NUMBER_COLUMNS(count) ((ResultColumns){count, 0})
#define BYTE_RESULT NUMBER_COLUMNS(1)
#define METRIC_RESULT ((ResultColumns){2, TEXT_AT(0)}) /* a name and a value */

typedef struct JobRequest {
    const char *function;
    AlgorithmId algorithm;
    Bytes parameters;
    Bytes shaping; /* the parameters that a resident input depends on; none if it is not kept */
    Bytes arguments;
    Bytes pattern; /* an input of one value, kept for this role; any rows stream past it */
    const InputTable *table;        /* NULL for a job that reads none */
    const InputTable *second_table; /* optional, and only for an input that is not kept */
    const char *required_roles;     /* for a notice of the rows that were skipped, if one is due */
    const Feed *feed;               /* in place of a table */
    ResultColumns result;
    bool stays_on_cpu; /* whatever irregpu.device says */
} JobRequest;
