/* A job's result. It stays on the engine's device and comes over in batches, as they are read. */
#pragma once

#include "pg/job.h"

typedef struct RowStream {
    Client *client;
    JobSummary summary;
    int64 rows;
    int columns;
    Chunk batch;
    bool fetching;
    BatchNote fetch; /* the latest request */
} RowStream;

RowStream *row_stream_open(Client *client, const JobSummary *summary);
void row_stream_load_batch(RowStream *stream, int64 row);

/* Returns where in stream->batch the row is. It must exist. */
static inline uint64_t row_stream_seek(RowStream *stream, int64 row)
{
    if (unlikely(row - stream->batch.first_row >= stream->batch.rows))
        row_stream_load_batch(stream, row);
    return row - stream->batch.first_row;
}

/* Every result type is passed by value, and a Value has the bits of its Datum. */
static inline Datum row_stream_datum(const RowStream *stream, int column, uint64_t place,
                                     bool *is_null)
{
    *is_null = *chunk_null(&stream->batch, column, place) != 0;
    return Int64GetDatum(chunk_value(&stream->batch, column, place)->integer);
}
