#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "pg/compat.h"
#include "pg/direct_read.h"
#include "pg/reader.h"
#include "pg/rewrite_check.h"
#include "pg/settings.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

static char *select_text(Relation relation, const ColumnList *columns)
{
    StringInfo text = makeStringInfo();
    appendStringInfoString(text, "SELECT");
    for (int i = 0; columns && i < columns->count; i++)
        appendStringInfo(text, "%s %s", i ? "," : "",
                         quote_identifier(NameStr(columns->columns[i].name)));
    appendStringInfo(text, " FROM %s",
                     quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
                                                RelationGetRelationName(relation)));
    return text->data;
}

/* The error positions of our SELECT would point into the user's own statement. */
static void relocate_error(void *text)
{
    int position = geterrposition();
    if (position > 0) {
        errposition(0);
        internalerrposition(position);
        internalerrquery(text);
    }
}

static PlannedStmt *plan_select(Relation relation, char *text)
{
    check_stack_depth();
    ErrorContextCallback context = {error_context_stack, relocate_error, text};
    error_context_stack = &context;
    RawStmt *statement = linitial_node(RawStmt, pg_parse_query(text));
    Query *query =
        linitial_node(Query, pg_analyze_and_rewrite_fixedparams(statement, text, NULL, 0, NULL));
    /* Without CURSOR_OPT_PARALLEL_OK: a Gather would return rows in a different order each time. */
    PlannedStmt *plan = pg_plan_query(query, text, 0, NULL);
    error_context_stack = context.previous;

    /* Our lock keeps the relation's name, but not its schema's. */
    if (!list_member_oid(plan->relationOids, RelationGetRelid(relation)))
        ereport(
            ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("the schema of \"%s\" was renamed meanwhile", RelationGetRelationName(relation)),
            errhint("Run the statement again."));
    return plan;
}

double reader_lock_and_estimate(Relation relation)
{
    return plan_select(relation, select_text(relation, NULL))->planTree->plan_rows;
}

static void turn_off(const char *setting)
{
    set_config_option(setting, "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

Reader reader_open(Relation relation, const ColumnList *columns)
{
    Reader reader = {.columns = columns, .settings_level = NewGUCNestLevel()};
    /* Each of these would take rows out of their physical order. */
    turn_off("synchronize_seqscans");
    turn_off("enable_async_append");
    if (relation->rd_rel->relkind != RELKIND_VIEW)
        turn_off("enable_indexonlyscan");

    char *text = select_text(relation, columns);
    PlannedStmt *plan = plan_select(relation, text);
    reader.expected_rows = plan->planTree->plan_rows;
    reader.query = CreateQueryDesc(plan, text, GetActiveSnapshot(), InvalidSnapshot, None_Receiver,
                                   NULL, NULL, 0);
    ExecutorStart(reader.query, 0);
    refuse_rewritten_tables(plan, GetActiveSnapshot());
    return reader;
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

static void run_executor(Reader *reader, ChunkWriter *writer)
{
    Receiver receiver = {
        *None_Receiver,
        writer,
        AllocSetContextCreate(CurrentMemoryContext, "irregpu row", ALLOCSET_SMALL_SIZES),
        {0}};
    receiver.destination.receiveSlot = receive_row;
    for (int i = 0; i < reader->columns->count; i++)
        receiver.attributes[i] = (AttrNumber)(i + 1);
    reader->query->dest = &receiver.destination;
    executor_run_all(reader->query);
    reader->query->dest = None_Receiver;
    MemoryContextDelete(receiver.scratch);
    chunk_writer_finish(writer);
}

ReadReport reader_run(Reader *reader, ChunkWriter *writer, uint64_t job_id)
{
    DirectRead *direct = irregpu_enable_direct_read
                             ? direct_read_plan(reader->query->plannedstmt, reader->columns)
                             : NULL;
    ReadReport report = {.direct = direct != NULL};
    if (direct)
        report.workers = direct_read_run(direct, writer, job_id, &report.rows);
    else
        run_executor(reader, writer);
    report.rows += writer->rows_sent;

    ExecutorFinish(reader->query);
    ExecutorEnd(reader->query);
    FreeQueryDesc(reader->query);
    AtEOXact_GUC(true, reader->settings_level);
    return report;
}
