#include "postgres.h"

#include "executor/executor.h"
#include "executor/tstoreReceiver.h"
#include "miscadmin.h"
#include "pg/compat.h"
#include "pg/connection/settings.h"
#include "pg/read/reader.h"
#include "pg/read/rewrite_check.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

static void turn_off(const char *setting)
{
    set_config_option(setting, "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

/* A covering index must not keep a plain SELECT from the direct path, but may serve any other. */
static PlannedStmt *plan_reading(const Source *source, const ColumnList *columns,
                                 DirectRead **direct)
{
    int settings_level = NewGUCNestLevel();
    turn_off("enable_indexonlyscan");
    PlannedStmt *plan = source_plan(source, columns);
    AtEOXact_GUC(true, settings_level);
    *direct = irregpu_enable_direct_read ? direct_read_plan(plan, columns) : NULL;
    bool is_table = source->relation && source->relation->rd_rel->relkind != RELKIND_VIEW;
    return *direct || is_table ? plan : source_plan(source, columns);
}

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

Reader reader_open(const InputTable *table, int input)
{
    const Source *source = &table->source;
    const ColumnList *columns = &table->columns;
    Reader reader = {.columns = columns, .input = input, .settings_level = NewGUCNestLevel()};
    /* Each of these would take rows out of their physical order. */
    turn_off("synchronize_seqscans");
    turn_off("enable_async_append");
    PlannedStmt *plan = plan_reading(source, columns, &reader.direct);
    reader.expected_rows = plan->planTree->plan_rows;
    if (reader.direct) {
        reader.direct->input = input;
        /* The estimated cost of a large table would have the JIT prepare a scan that never runs. */
        plan->jitFlags = 0;
    }
    reader.query = CreateQueryDesc(plan, source_statement(source, columns), GetActiveSnapshot(),
                                   InvalidSnapshot, None_Receiver, NULL, NULL, 0);
    ExecutorStart(reader.query, 0);
    check_types(source, columns, reader.query->tupDesc);
    refuse_rewritten_tables(plan, GetActiveSnapshot());
    return reader;
}

void reader_close(Reader *reader)
{
    ExecutorFinish(reader->query);
    ExecutorEnd(reader->query);
    FreeQueryDesc(reader->query);
    AtEOXact_GUC(true, reader->settings_level);
}

static void run_into(Reader *reader, DestReceiver *destination, uint64 most_rows)
{
    reader->query->dest = destination;
    executor_run(reader->query, most_rows);
    reader->query->dest = None_Receiver;
}

BufferedRows buffered_rows_read(const InputTable *table, uint64 most_rows)
{
    Reader reader = reader_open(table, 0);
    BufferedRows rows = {
        tuplestore_begin_heap(false, false, work_mem),
        MakeSingleTupleTableSlot(CreateTupleDescCopy(reader.query->tupDesc), &TTSOpsMinimalTuple)};
    DestReceiver *destination = CreateTuplestoreDestReceiver();
    SetTuplestoreDestReceiverParams(destination, rows.store, CurrentMemoryContext, false, NULL,
                                    NULL);
    run_into(&reader, destination, most_rows);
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

ReadTally reader_run_executor(Reader *reader, Client *client, const Digest *secret)
{
    ChunkWriter writer = chunk_writer_start(reader->columns, client, secret, reader->input);
    Receiver receiver = {
        *None_Receiver,
        &writer,
        AllocSetContextCreate(CurrentMemoryContext, "irregpu row", ALLOCSET_SMALL_SIZES),
        {0}};
    receiver.destination.receiveSlot = receive_row;
    for (int i = 0; i < reader->columns->count; i++)
        receiver.attributes[i] = (AttrNumber)(i + 1);
    run_into(reader, &receiver.destination, ALL_ROWS);
    MemoryContextDelete(receiver.scratch);
    return chunk_writer_finish(&writer);
}
