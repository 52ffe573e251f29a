/* Runs one job on the engine: rows in, unless they are resident, then a stream of rows out. */
#pragma once

#include "pg/job/row_stream.h"
#include "pg/read/input_table.h"

/* An input that the caller writes itself. It may be asked twice. */
typedef struct Feed {
    void (*write)(const void *context, ChunkWriter *writer);
    const void *context;
    uint64_t rows;
    const ColumnList *columns; /* of the executor's rows; NULL for one column of numbers */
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

RowShape shape_of_result(ResultColumns result);

/* One of a table, a feed and a value, or none for an optional input that is not given. */
typedef struct RequestInput {
    const InputTable *table;
    const Feed *feed;
    Bytes value;
    Bytes shaping; /* if the engine prepares it, the parameters on which that depends */
} RequestInput;

typedef struct JobRequest {
    const char *function;
    AlgorithmId algorithm;
    Bytes parameters;
    RequestInput inputs[MAX_INPUTS];
    uint64_t work;              /* see JobOrder */
    const char *required_roles; /* for a notice of the rows that were skipped, if one is due */
    ResultColumns result;
} JobRequest;

/* Closes the request's tables. The result lives as long as the current memory context. */
RowStream *job_run(const JobRequest *request);

/* Tells of the rows with a NULL in one of these roles' columns, if there were any. */
void notice_skipped_rows(ReadTally rows, const char *roles);
