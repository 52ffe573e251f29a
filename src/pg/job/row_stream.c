#include "postgres.h"

#include "miscadmin.h"
#include "pg/job/row_stream.h"
#include "pgstat.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

/* A result such as all pairs of vertices may be far larger than the memory that its job holds. */
#define MAX_SPOOL_PER_PEAK_BYTE 4

typedef enum Direction { FROM_SPOOL, TO_SPOOL } Direction;

static JobSummary last_job;

const JobSummary *job_last(void)
{
    return last_job.function ? &last_job : NULL;
}

/* Takes the report that came with a batch of rows. */
static void job_update(JobSummary *summary, JobReport *report)
{
    client_check(report->detail_count <= MAX_DETAILS);
    TERMINATE(report->method);
    for (uint32_t i = 0; i < report->detail_count; i++)
        TERMINATE(report->details[i].name);
    summary->report = *report;
    if (summary->number == 0)
        summary->number = last_job.number + 1;
    if (summary->number >= last_job.number)
        last_job = *summary;
}

/* Details that are whole numbers are peaks or counts. Of any other, the latest stands. */
void job_summary_add(JobSummary *total, const JobSummary *part)
{
    JobSummary sum = *part;
    if (total->function) {
        sum.sent = tally_sum(total->sent, part->sent);
        sum.read_ms += total->read_ms;
        sum.report.build_ms += total->report.build_ms;
        sum.report.compute_ms += total->report.compute_ms;
        sum.report.resident = total->report.resident;
    }
    for (uint32_t i = 0; i < sum.report.detail_count; i++)
        for (uint32_t j = 0; j < total->report.detail_count; j++) {
            Detail *own = &sum.report.details[i];
            const Detail *earlier = &total->report.details[j];
            if (!own->is_real && strcmp(own->name, earlier->name) == 0)
                own->value.integer = strstr(own->name, "peak_bytes")
                                         ? Max(own->value.integer, earlier->value.integer)
                                         : own->value.integer + earlier->value.integer;
        }
    last_job = *total = sum;
}

const char *device_name(uint32_t kind)
{
    return kind == DEVICE_GPU ? "gpu" : "cpu";
}

static void request_batch(RowStream *stream, uint64_t row)
{
    Message message = message_make(MESSAGE_FETCH);
    message.fetch = (Fetch){(stream->fetch.slot + 1) % SLOT_COUNT, row};
    client_send(stream->client, &message);
    stream->fetch = message.fetch;
    stream->fetching = true;
}

static void make_text_datums(RowStream *stream, int column, const char *strings, size_t bytes)
{
    for (uint32_t row = 0; row < stream->batch.rows; row++) {
        if (*chunk_null(&stream->batch, column, row))
            continue;
        Value *cell = chunk_value(&stream->batch, column, row);
        uint64_t offset = cell->integer;
        client_check(offset < bytes);
        int length = (int)strnlen(strings + offset, bytes - offset);
        cell->text = (const char *)cstring_to_text_with_len(strings + offset, length);
    }
}

static void copy_out_of_slot(RowStream *stream)
{
    MemoryContextReset(stream->batch_context);
    MemoryContext caller = MemoryContextSwitchTo(stream->batch_context);
    const Chunk slot = stream->batch;
    int columns = stream->shape.columns;
    Chunk *own = &stream->batch;
    *own = chunk_over(palloc(chunk_bytes(slot.rows, columns, true)), slot.rows, columns, true);
    own->first_row = slot.first_row;
    own->rows = slot.rows;
    for (int column = 0; column < columns; column++) {
        memcpy(chunk_value(own, column, 0), chunk_value(&slot, column, 0),
               own->rows * sizeof(Value));
        memcpy(chunk_null(own, column, 0), chunk_null(&slot, column, 0), own->rows);
        if (is_text_column(&stream->shape, column))
            make_text_datums(stream, column, slot_heap(stream->client->buffer, stream->fetch.slot),
                             SLOT_HEAP_BYTES);
    }
    MemoryContextSwitchTo(caller);
}

static void take_batch(RowStream *stream, Batch *batch)
{
    Chunk rows = slot_chunk(stream->client->buffer, stream->fetch.slot, &stream->shape, true);
    rows.first_row = batch->first_row;
    rows.rows = batch->rows;
    client_check(rows.rows <= rows.stride && rows.first_row <= stream->fetch.row &&
                 (batch->is_last || stream->fetch.row - rows.first_row < rows.rows));
    job_update(&stream->summary, &batch->report);
    stream->batch = rows;
    if (batch->is_last)
        stream->row_count = (int64)(rows.first_row + rows.rows);

    /* A small result lets go of the engine at once, however long its cursor stays open. */
    bool is_whole = batch->is_last && rows.first_row == 0;
    if (is_whole || shape_has_heap(&stream->shape))
        copy_out_of_slot(stream);
    if (is_whole)
        client_close(stream->client);
}

static void take_enclosed_rows(RowStream *stream, Batch *batch)
{
    const Client *client = stream->client;
    size_t cell_bytes = chunk_bytes(batch->rows, stream->shape.columns, true);
    client_check(client->enclosed_bytes == cell_bytes + batch->text_bytes);
    job_update(&stream->summary, &batch->report);
    stream->batch = chunk_over(client->enclosed, batch->rows, stream->shape.columns, true);
    stream->row_count = stream->batch.rows = batch->rows;
    for (int column = 0; column < stream->shape.columns; column++)
        if (is_text_column(&stream->shape, column))
            make_text_datums(stream, column, client->enclosed + cell_bytes, batch->text_bytes);
}

static Message await_reply(RowStream *stream)
{
    Message reply;
    client_receive(stream->client, &reply);
    stream->fetching = false;
    return reply;
}

static void await_batch(RowStream *stream)
{
    Message reply = await_reply(stream);
    client_expect(&reply, MESSAGE_BATCH);
    take_batch(stream, &reply.batch);
}

static void move_bytes(RowStream *stream, Direction way, void *memory, int bytes)
{
    File file = stream->client->spool;
    off_t at = stream->spool_offset;
    if (bytes > 0 &&
        bytes != (way == TO_SPOOL ? FileWrite(file, memory, bytes, at, PG_WAIT_EXTENSION)
                                  : FileRead(file, memory, bytes, at, PG_WAIT_EXTENSION)))
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not use temporary file \"%s\": %m", FilePathName(file)));
    stream->spool_offset += bytes;
}

/* Moves a batch's description, and the parts of the slot that it fills. */
static void move_batch(RowStream *stream, Direction way, Batch *batch)
{
    CHECK_FOR_INTERRUPTS();
    move_bytes(stream, way, batch, offsetof(Batch, notices));
    Chunk rows = slot_chunk(stream->client->buffer, stream->fetch.slot, &stream->shape, true);
    client_check(batch->rows <= rows.stride && batch->text_bytes <= SLOT_HEAP_BYTES);
    for (int column = 0; column < stream->shape.columns; column++) {
        move_bytes(stream, way, chunk_value(&rows, column, 0), (int)(batch->rows * sizeof(Value)));
        move_bytes(stream, way, chunk_null(&rows, column, 0), (int)batch->rows);
    }
    move_bytes(stream, way, slot_heap(stream->client->buffer, stream->fetch.slot),
               (int)batch->text_bytes);
}

/* It starts from the first row, because a scan may go backward or start again. */
bool row_stream_spool(RowStream *stream)
{
    Client *client = stream->client;
    if (client->socket == NO_FD || stream->cannot_spool)
        return !stream->cannot_spool;
    if (stream->fetching)
        await_reply(stream);
    stream->batch = (Chunk){0};
    stream->spool_offset = 0;
    /* A cursor outlives the statement that spools it, so no resource owner may close the file. */
    if (!client->spool) {
        client->spool = OpenTemporaryFile(true);
        open_spools++;
    }
    for (Message reply = message_make(MESSAGE_BATCH); !reply.batch.is_last;
         move_batch(stream, TO_SPOOL, &reply.batch)) {
        request_batch(stream, reply.batch.first_row + reply.batch.rows);
        reply = await_reply(stream);
        if (reply.type != MESSAGE_BATCH ||
            (uint64)stream->spool_offset > MAX_SPOOL_PER_PEAK_BYTE * reply.batch.peak_bytes) {
            stream->cannot_spool = true;
            client_drop_spool(client);
            return false;
        }
    }
    stream->spool_offset = 0;
    client_leave(client);
    return true;
}

static void load_from_spool(RowStream *stream, uint64 row)
{
    Batch batch;
    stream->spool_offset = row < stream->batch.first_row ? 0 : stream->spool_offset;
    stream->fetch.row = row;
    do
        move_batch(stream, FROM_SPOOL, &batch);
    while (!batch.is_last && row >= batch.first_row + batch.rows);
    take_batch(stream, &batch);
}

/* The engine fills the other slot while this one is read. */
static void fetch_ahead(RowStream *stream)
{
    int64 next_row = (int64)(stream->batch.first_row + stream->batch.rows);
    if (next_row < stream->row_count)
        request_batch(stream, next_row);
}

static void load(RowStream *stream, int64 row)
{
    bool forward = (uint64_t)row >= stream->batch.first_row;
    if (stream->fetching)
        await_batch(stream);
    if (row < stream->row_count && row - stream->batch.first_row >= stream->batch.rows) {
        request_batch(stream, row);
        await_batch(stream);
    }
    if (forward)
        fetch_ahead(stream);
}

bool row_stream_load(RowStream *stream, int64 row)
{
    CHECK_FOR_INTERRUPTS();
    if (row < 0 || row >= stream->row_count)
        return false;
    if (stream->load)
        return stream->load(stream, row);
    CLOSING_ON_ERROR(stream->client,
                     stream->client->has_left ? load_from_spool(stream, row) : load(stream, row));
    return row < stream->row_count;
}

RowStream *row_stream_open(Client *client, const RowShape *shape, const JobSummary *summary,
                           Batch *first)
{
    RowStream *stream = palloc(sizeof *stream);
    *stream = (RowStream){.client = client,
                          .shape = *shape,
                          .summary = *summary,
                          .row_count = PG_INT64_MAX,
                          .batch_context = AllocSetContextCreate(
                              CurrentMemoryContext, "irregpu rows", ALLOCSET_DEFAULT_SIZES)};
    client->result = stream;
    (client->enclosed ? take_enclosed_rows : take_batch)(stream, first);
    fetch_ahead(stream);
    return stream;
}

static size_t length_of_bytes(RowStream *stream)
{
    bool is_null;
    client_check(row_stream_seek(stream, 0));
    uint64 length = row_stream_datum(stream, 0, 0, &is_null);
    client_check(AllocHugeSizeIsValid(length));
    return length;
}

/* Copies the first column's cells from `row` on, and closes the client. */
static void row_stream_copy(RowStream *stream, int64 row, size_t bytes, char *to)
{
    while (bytes > 0) {
        client_check(row_stream_seek(stream, row));
        uint64_t place = row - stream->batch.first_row;
        size_t piece = Min(bytes, (stream->batch.rows - place) * sizeof(Value));
        memcpy(to, chunk_value(&stream->batch, 0, place), piece);
        to += piece;
        bytes -= piece;
        row += (int64)(piece / sizeof(Value));
    }
    client_close(stream->client);
}

Bytes row_stream_bytes(RowStream *stream)
{
    size_t length = length_of_bytes(stream);
    char *bytes = palloc_extended(length, MCXT_ALLOC_HUGE);
    row_stream_copy(stream, 1, length, bytes);
    return (Bytes){bytes, length};
}

bytea *row_stream_bytea(RowStream *stream)
{
    size_t length = length_of_bytes(stream);
    bytea *result = palloc(VARHDRSZ + length);
    SET_VARSIZE(result, VARHDRSZ + length);
    row_stream_copy(stream, 1, length, VARDATA(result));
    return result;
}
