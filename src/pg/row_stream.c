#include "postgres.h"

#include "miscadmin.h"
#include "pg/row_stream.h"

static void request_batch(RowStream *stream, uint64_t first_row)
{
    Message message = message_make(MESSAGE_FETCH);
    message.batch =
        (BatchNote){.slot = (stream->fetch.slot + 1) % SLOT_COUNT, .first_row = first_row};
    client_send(stream->client, &message);
    stream->fetch = message.batch;
    stream->fetching = true;
}

static void await_batch(RowStream *stream)
{
    Message reply;
    client_receive(stream->client, &reply);
    stream->fetching = false;
    client_expect(&reply, MESSAGE_BATCH);
    Chunk batch = slot_chunk(stream->client->buffer, stream->fetch.slot, stream->columns, true);
    batch.first_row = stream->fetch.first_row;
    batch.rows = Min(batch.stride, stream->rows - batch.first_row);
    client_check(reply.batch.rows == batch.rows);
    stream->batch = batch;
}

void row_stream_load_batch(RowStream *stream, int64 row)
{
    CHECK_FOR_INTERRUPTS();
    uint64_t first_row = row - row % slot_capacity(stream->columns);
    bool forward = first_row >= stream->batch.first_row;
    if (stream->fetching)
        await_batch(stream);
    if (stream->batch.rows == 0 || stream->batch.first_row != first_row) {
        request_batch(stream, first_row);
        await_batch(stream);
    }
    /* The engine fills the other slot while this one is read. */
    int64 next_row = (int64)(first_row + stream->batch.rows);
    if (forward && next_row < stream->rows)
        request_batch(stream, next_row);
}

static void copy_out_only_batch(RowStream *stream)
{
    row_stream_load_batch(stream, 0);
    const Chunk shared = stream->batch;
    Chunk *own = &stream->batch;
    *own = chunk_over(palloc(chunk_bytes(shared.rows, stream->columns, true)), shared.rows,
                      stream->columns, true);
    own->rows = shared.rows;
    for (int column = 0; column < stream->columns; column++) {
        memcpy(chunk_value(own, column, 0), chunk_value(&shared, column, 0),
               own->rows * sizeof(Value));
        memcpy(chunk_null(own, column, 0), chunk_null(&shared, column, 0), own->rows);
    }
}

RowStream *row_stream_open(Client *client, const JobSummary *summary)
{
    RowStream *stream = palloc(sizeof *stream);
    *stream = (RowStream){.client = client,
                          .summary = *summary,
                          .rows = (int64)summary->report.rows,
                          .columns = (int)summary->report.columns};
    /* A small result lets go of the engine at once, however long its cursor stays open. */
    if (stream->rows <= slot_capacity(stream->columns)) {
        if (stream->rows > 0)
            copy_out_only_batch(stream);
        client_close(client);
    }
    return stream;
}
