#include "postgres.h"

#include "executor/executor.h"
#include "executor/tstoreReceiver.h"
#include "miscadmin.h"
#include "pg/compat.h"
#include "pg/connection/settings.h"
#include "pg/read/definitions.h"
#include "pg/read/planning.h"
#include "pg/read/reader.h"
#include "pg/read/rewrite_check.h"
#include "pg/read/simplify.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

/* Refuses a column whose type has changed, since its Datums would be misread. */
static void check_types(const Source *source, const ColumnList *columns, TupleDesc planned)
{
    for (int i = 0; i < columns->count; i++) {
        const Column *column = &columns->items[i];
        Oid expected = TupleDescAttr(source->row_type, column->attribute - 1)->atttypid;
        if (i >= planned->natts || TupleDescAttr(planned, i)->atttypid != expected)
            source_refuse_changed(source, column);
    }
}

void reader_resume(Reader *reader)
{
    reader->settings_level = NewGUCNestLevel();
    /* Each of these would take rows out of their physical order. */
    turn_off("synchronize_seqscans");
    turn_off("enable_async_append");
}

void reader_pause(const Reader *reader)
{
    AtEOXact_GUC(true, reader->settings_level);
}

Reader reader_open(const InputTable *table, int input)
{
    const Source *source = &table->source;
    const ColumnList *columns = &table->columns;
    Reader reader = {0};
    reader_resume(&reader);
    AcceptInvalidationMessages();
    reader.catalog_generation = catalog_generation();
    reader.simplified =
        simplify_query(source_rewrite(source, columns), table->is_in_any_order, &reader.purity);
    const char *text = source_statement(source, columns);
    PlannedStmt *plan = plan_reading(reader.simplified, &reader.purity, text);
    reader.expected_rows = plan->planTree->plan_rows;
    /* The estimated cost of a large table would have the JIT prepare a plan that may never run. */
    plan->jitFlags = 0;
    reader.query = CreateQueryDesc(plan, text, GetActiveSnapshot(), InvalidSnapshot, None_Receiver,
                                   NULL, NULL, 0);
    ExecutorStart(reader.query, 0);
    check_types(source, columns, reader.query->tupDesc);
    refuse_rewritten_tables(plan, GetActiveSnapshot());
    Scans scans = scans_of(reader.query, irregpu_enable_direct_read && !reader.purity.is_volatile);
    reader.direct = (DirectRead){reader.query, scans, columns, input,
                                 .needs_leader = reader.purity.needs_leader};
    for (int i = 0; i < columns->count; i++)
        reader.direct.needs_leader |= columns->items[i].is_respelled;
    return reader;
}

void reader_close(Reader *reader)
{
    ExecutorFinish(reader->query);
    ExecutorEnd(reader->query);
    FreeQueryDesc(reader->query);
    reader_pause(reader);
}

static void run_into(Reader *reader, DestReceiver *destination, uint64 most_rows)
{
    reader->query->dest = destination;
    PushActiveSnapshot(reader->query->snapshot);
    executor_run(reader->query, most_rows);
    PopActiveSnapshot();
    reader->query->dest = None_Receiver;
}

BufferedRows reader_take_rows(Reader *reader, uint64 most_rows)
{
    BufferedRows rows = {
        tuplestore_begin_heap(false, false, work_mem),
        MakeSingleTupleTableSlot(CreateTupleDescCopy(reader->query->tupDesc), &TTSOpsMinimalTuple)};
    DestReceiver *destination = CreateTuplestoreDestReceiver();
    SetTuplestoreDestReceiverParams(destination, rows.store, CurrentMemoryContext, false, NULL,
                                    NULL);
    run_into(reader, destination, most_rows);
    return rows;
}

BufferedRows buffered_rows_read(const InputTable *table, uint64 most_rows)
{
    Reader reader = reader_open(table, 0);
    BufferedRows rows = reader_take_rows(&reader, most_rows);
    reader_close(&reader);
    return rows;
}

bool buffered_rows_next(BufferedRows rows)
{
    CHECK_FOR_INTERRUPTS();
    bool found = tuplestore_gettupleslot(rows.store, true, false, rows.row);
    if (found)
        slot_getallattrs(rows.row);
    else
        tuplestore_rescan(rows.store);
    return found;
}

void buffered_rows_free(BufferedRows rows)
{
    ExecDropSingleTupleTableSlot(rows.row);
    tuplestore_end(rows.store);
}

typedef struct Receiver {
    DestReceiver destination;
    ChunkWriter *writer;
    MemoryContext scratch;
    AttrNumber attributes[MAX_COLUMNS];
} Receiver;

static bool receive_row(TupleTableSlot *row, DestReceiver *destination)
{
    Receiver *receiver = (Receiver *)destination;
    slot_getallattrs(row);
    MemoryContext caller = MemoryContextSwitchTo(receiver->scratch);
    chunk_writer_add_row(receiver->writer, row, receiver->attributes);
    MemoryContextSwitchTo(caller);
    MemoryContextReset(receiver->scratch);
    return !receiver->writer->stopped;
}

static Receiver receiver_for(ChunkWriter *writer)
{
    Receiver receiver = {
        *None_Receiver,
        writer,
        AllocSetContextCreate(CurrentMemoryContext, "irregpu row", ALLOCSET_SMALL_SIZES),
        {0}};
    receiver.destination.receiveSlot = receive_row;
    for (int i = 0; i < writer->columns->count; i++)
        receiver.attributes[i] = (AttrNumber)(i + 1);
    return receiver;
}

void buffered_rows_send(BufferedRows rows, ChunkWriter *writer)
{
    Receiver receiver = receiver_for(writer);
    tuplestore_rescan(rows.store);
    while (!writer->stopped && buffered_rows_next(rows))
        receive_row(rows.row, &receiver.destination);
    /* The row may be in memory of the job's attempt, which ends before the slot does. */
    ExecClearTuple(rows.row);
    MemoryContextDelete(receiver.scratch);
}

ReadTally reader_send(Reader *reader, Client *client, Welcome job, bool hashes_rows)
{
    if (is_direct(reader))
        return direct_read_run(&reader->direct, (ReadPass){.hashes_rows = hashes_rows}, client,
                               job);
    const ColumnList *columns = reader->direct.columns;
    ChunkWriter writer =
        chunk_writer_start(columns, client, hashes_rows ? &job.secret : NULL, reader->direct.input);
    Receiver receiver = receiver_for(&writer);
    run_into(reader, &receiver.destination, ALL_ROWS);
    MemoryContextDelete(receiver.scratch);
    return chunk_writer_finish(&writer);
}
