/*
 * A job returns no row before it has read its whole input, since parallel readers cannot be paused.
 * That is the quickest way to all the rows, and the slowest to the first.
 *
 * Here the table's executor stays open between fetches, as a SQL function's does. Whenever the rows
 * at hand have been used, it gives some more of the table, and an ordinary job runs on those. The
 * results go into a tuplestore, because a cursor may go back. Between jobs the engine holds
 * nothing.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "pg/job/instalments.h"
#include "pg/read/reader.h"
#include "utils/memutils.h"

/*
 * Instalments double, so no more than about twice the wanted work is done. The largest keeps every
 * thread busy, and makes the cost of starting a job slight.
 */
#define FIRST_ROWS 8
#define MOST_ROWS 512

typedef struct Instalments {
    RowStream stream; /* first; its batch is the one row that was last asked for */
    JobRequest request;
    MemoryContext context;
    ColumnList columns;
    Reader reader;
    uint64 next_rows;
    bool is_reading;
    BufferedRows taken; /* the table's rows for the running job */
    BufferedRows results;
    int64 position; /* of the tuplestore: the row that it last gave */
} Instalments;

static void write_taken_rows(const void *context, ChunkWriter *writer)
{
    const Instalments *self = context;
    buffered_rows_send(self->taken, writer);
}

static void store_results(Instalments *self, RowStream *part)
{
    Datum values[MAX_RESULT_COLUMNS];
    bool nulls[MAX_RESULT_COLUMNS];
    for (int64 row = 0; row_stream_seek(part, row); row++) {
        for (int column = 0; column < part->shape.columns; column++)
            values[column] = row_stream_datum(part, column, row, &nulls[column]);
        tuplestore_putvalues(self->results.store, self->results.row->tts_tupleDescriptor, values,
                             nulls);
    }
    job_summary_add(&self->stream.summary, &part->summary);
}

static void stop_reading(Instalments *self)
{
    if (!self->is_reading)
        return;
    self->is_reading = false;
    reader_resume(&self->reader);
    reader_close(&self->reader);
}

static void run_instalment(Instalments *self)
{
    MemoryContext scratch =
        AllocSetContextCreate(self->context, "irregpu instalment", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    reader_resume(&self->reader);
    self->taken = reader_take_rows(&self->reader, self->next_rows);
    reader_pause(&self->reader);
    Feed feed = {write_taken_rows, self, tuplestore_tuple_count(self->taken.store), &self->columns};
    JobRequest request = self->request;
    request.inputs[0] = (RequestInput){.feed = &feed};
    RowStream *part = job_run(&request);
    CLOSING_ON_ERROR(part->client, store_results(self, part));
    buffered_rows_free(self->taken);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    if (feed.rows < self->next_rows) {
        stop_reading(self);
        self->stream.row_count = tuplestore_tuple_count(self->results.store);
    }
    self->next_rows = Min(2 * self->next_rows, MOST_ROWS);
}

static bool load_row(RowStream *stream, int64 row)
{
    Instalments *self = (Instalments *)stream;
    while (self->is_reading && row >= tuplestore_tuple_count(self->results.store))
        run_instalment(self);
    if (row >= stream->row_count)
        return false;
    bool forward = row > self->position;
    TupleTableSlot *slot = self->results.row;
    /* The slot gets a copy, which outlasts the tuplestore's moving to disk. */
    MemoryContext caller = MemoryContextSwitchTo(self->context);
    tuplestore_skiptuples(self->results.store, llabs(row - self->position) - 1, forward);
    tuplestore_gettupleslot(self->results.store, forward, true, slot);
    MemoryContextSwitchTo(caller);
    slot_getallattrs(slot);
    for (int column = 0; column < stream->shape.columns; column++)
        chunk_put(&stream->batch, column, 0,
                  (Value){.integer = DatumGetInt64(slot->tts_values[column])},
                  slot->tts_isnull[column]);
    stream->batch.first_row = self->position = row;
    stream->batch.rows = 1;
    return true;
}

static void close_stream(RowStream *stream)
{
    Instalments *self = (Instalments *)stream;
    stop_reading(self);
    buffered_rows_free(self->results);
}

/* A bigint holds the bits of any number. */
static BufferedRows open_results(const RowShape *shape)
{
    TupleDesc type = CreateTemplateTupleDesc(shape->columns);
    for (int column = 0; column < shape->columns; column++)
        TupleDescInitEntry(type, (AttrNumber)(column + 1), NULL,
                           is_text_column(shape, column) ? TEXTOID : INT8OID, -1, 0);
    return (BufferedRows){tuplestore_begin_heap(true, false, work_mem),
                          MakeSingleTupleTableSlot(type, &TTSOpsMinimalTuple)};
}

static Bytes copy_of(Bytes bytes)
{
    return bytes.data ? (Bytes){VARDATA(bytea_of_bytes(bytes)), bytes.size} : bytes;
}

RowStream *job_run_in_instalments(const JobRequest *request)
{
    const InputTable *table = request->inputs[0].table;
    RowShape shape = shape_of_result(request->result);
    Instalments *self = palloc(sizeof *self);
    *self =
        (Instalments){.stream = {.shape = shape,
                                 .row_count = PG_INT64_MAX,
                                 .batch = chunk_over(palloc(chunk_bytes(1, shape.columns, true)), 1,
                                                     shape.columns, true),
                                 .load = load_row,
                                 .close = close_stream},
                      .request = *request,
                      .context = CurrentMemoryContext,
                      .columns = table->columns,
                      .reader = reader_open(table, 0),
                      .next_rows = FIRST_ROWS,
                      .is_reading = true,
                      .results = open_results(&shape),
                      .position = -1};
    reader_pause(&self->reader);
    source_close(&table->source);
    self->stream.batch.rows = 0;
    self->request.parameters = copy_of(request->parameters);
    for (int i = 1; i < MAX_INPUTS; i++)
        self->request.inputs[i].value = copy_of(request->inputs[i].value);
    return &self->stream;
}
