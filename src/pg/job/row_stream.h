/*
 * A job's result. It comes from the engine in batches, which are computed as they are read. When
 * its memory is wanted, it can be spooled: all the batches go to a temporary file, which then takes
 * the engine's place.
 */
#pragma once

#include "pg/bytes.h"
#include "pg/read/chunk_writer.h"

/* What a job has done, for EXPLAIN and irregpu_last_job(). */
typedef struct JobSummary {
    uint64_t number;      /* within this connection */
    const char *function; /* a string literal */
    const char *reader;   /* also a literal */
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

/* Adds a finished job to those before it in one call. Their sum then stands as the last job. */
void job_summary_add(JobSummary *total, const JobSummary *part);

const char *device_name(uint32_t kind);

typedef struct RowStream {
    Client *client;
    RowShape shape;
    JobSummary summary;
    int64 row_count; /* PG_INT64_MAX until the last batch has been seen */
    Chunk batch;
    MemoryContext batch_context;
    bool fetching;
    Fetch fetch; /* the latest request */
    off_t spool_offset;
    bool cannot_spool; /* it is too large, or its job has failed */

    /* Only a stream that is fed by several jobs has these, and it has no client. */
    bool (*load)(struct RowStream *stream, int64 row);
    void (*close)(struct RowStream *stream);
} RowStream;

RowStream *row_stream_open(Client *client, const RowShape *shape, const JobSummary *summary,
                           Batch *first);
bool row_stream_load(RowStream *stream, int64 row);

/* Ends the job, and keeps its rows. False if it cannot. Text that has been read stays valid. */
bool row_stream_spool(RowStream *stream);

/* These read all of a result that engine/result.h made, and close the client. */
Bytes row_stream_bytes(RowStream *stream);
bytea *row_stream_bytea(RowStream *stream);

/* Makes stream->batch the one that holds the row. False if there is no such row. */
static inline bool row_stream_seek(RowStream *stream, int64 row)
{
    return likely(row - stream->batch.first_row < stream->batch.rows) ||
           row_stream_load(stream, row);
}

/* A Value has the bits of its Datum. Text lasts until the next seek. */
static inline Datum row_stream_datum(const RowStream *stream, int column, int64 row, bool *is_null)
{
    uint64_t place = row - stream->batch.first_row;
    *is_null = *chunk_null(&stream->batch, column, place) != 0;
    return Int64GetDatum(chunk_value(&stream->batch, column, place)->integer);
}
