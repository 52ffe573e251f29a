/*
 * Reads a heap table a page at a time. heap_getnext() is called once for each page, so that
 * PostgreSQL pins the page, decides which rows are visible and notes serializable conflicts. The
 * rows that it lists in rs_vistuples then go through the scan's own filter, whose conditions are in
 * the planner's order, so that a policy or a security barrier comes first. Those whose columns lie
 * at fixed offsets are copied a column at a time, and the others are deformed one by one.
 *
 * If the plan has more above the scan, such as a join, the executor runs all of that, with the scan
 * limited to the run of pages.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/tupmacs.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "pg/compat.h"
#include "pg/read/heap_pages.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

typedef struct ComputedColumn {
    ExprState *expression;
    int16 length;
    Datum cells[MaxHeapTuplesPerPage];
    const char *rows[MaxHeapTuplesPerPage];
} ComputedColumn;

static Relation table_of(const HeapPages *pages)
{
    return pages->leaf.scan->ss.ss_currentRelation;
}

static bool is_bare_scan(const Leaf *leaf)
{
    return leaf->top == &leaf->scan->ss.ps;
}

static bool find_fixed_offsets(HeapPages *pages, int columns)
{
    uintptr_t offset = 0;
    for (AttrNumber attribute = 1; attribute <= pages->last_attribute; attribute++) {
        Form_pg_attribute definition =
            TupleDescAttr(RelationGetDescr(table_of(pages)), attribute - 1);
        if (definition->attlen < 0)
            return false;
        offset = att_align_nominal(offset, definition->attalign);
        for (int i = 0; i < columns; i++)
            if (pages->attributes[i] == attribute)
                pages->plain[i] = (PlainColumn){pages->rows, (int)offset};
        offset += definition->attlen;
    }
    return true;
}

static bool compile_computed_columns(HeapPages *pages, int columns)
{
    PlanState *node = pages->leaf.top;
    pages->computed = palloc(pages->computed_count * sizeof(ComputedColumn));
    ComputedColumn *column = pages->computed;
    for (int i = 0; i < columns; i++) {
        if (pages->attributes[i])
            continue;
        Expr *value = list_nth_node(TargetEntry, node->plan->targetlist, i)->expr;
        bool is_by_value;
        get_typlenbyval(exprType((Node *)value), &column->length, &is_by_value);
        if (!is_by_value || contain_subplans((Node *)value))
            return false;
        column->expression = ExecInitExpr(value, node);
        for (int row = 0; row < MaxHeapTuplesPerPage; row++)
            column->rows[row] = (const char *)&column->cells[row];
        pages->plain[i] = (PlainColumn){column->rows, 0};
        column++;
    }
    return true;
}

static TupleTableSlot *no_rows(PlanState *node)
{
    (void)node;
    return NULL;
}

void leaf_shut(const Leaf *leaf)
{
    leaf->scan->ss.ps.ExecProcNode = no_rows;
}

void heap_pages_open(HeapPages *pages, const Leaf *leaf, const ChunkWriter *writer)
{
    int columns = writer->columns->count;
    ScanState *node = &leaf->scan->ss;
    *pages = (HeapPages){.leaf = *leaf,
                         .attributes = palloc(columns * sizeof(AttrNumber)),
                         .plain = palloc(columns * sizeof(PlainColumn)),
                         .rows = palloc(MaxHeapTuplesPerPage * sizeof(char *))};
    for (int i = 0; i < columns; i++) {
        pages->attributes[i] = leaf_attribute(leaf, i);
        pages->last_attribute = Max(pages->last_attribute, pages->attributes[i]);
        pages->computed_count += !pages->attributes[i];
    }
    pages->has_fixed_offsets = is_bare_scan(leaf) && chunk_writer_takes_plain_rows(writer) &&
                               find_fixed_offsets(pages, columns) &&
                               compile_computed_columns(pages, columns);
    pages->is_projected = pages->computed_count > 0;
    for (int i = 0; pages->is_projected && i < columns; i++)
        pages->attributes[i] = (AttrNumber)(i + 1);

    pages->scratch =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu page", ALLOCSET_DEFAULT_SIZES);
    pages->scan = node->ss_currentScanDesc =
        table_beginscan_strat(table_of(pages), node->ps.state->es_snapshot, 0, NULL, true, false);
    /* Beginning the scan has taken the predicate lock and counted it. Without this flag, the rescan
     * for each run of pages is not counted as another scan. */
    pages->scan->rs_flags &= ~SO_TYPE_SEQSCAN;
    node->ps.ExecProcNode = node->ps.ExecProcNodeReal;
}

void heap_pages_close(HeapPages *pages)
{
    leaf_shut(&pages->leaf);
    ExecClearTuple(pages->leaf.scan->ss.ss_ScanTupleSlot);
    pages->leaf.scan->ss.ss_currentScanDesc = NULL;
    table_endscan(pages->scan);
    MemoryContextDelete(pages->scratch);
    if (pages->computed)
        pfree(pages->computed);
}

/* Rows from before an ADD COLUMN are shorter, and a null shifts what follows it. */
static inline bool is_plain(HeapTupleHeader header, AttrNumber last_attribute)
{
    if (HeapTupleHeaderGetNatts(header) < last_attribute)
        return false;
    if (header->t_infomask & HEAP_HASNULL)
        for (int attribute = 0; attribute < last_attribute; attribute++)
            if (att_isnull(attribute, header->t_bits))
                return false;
    return true;
}

/* False if one of them is null. */
static inline bool compute_columns(const HeapPages *pages, ExprContext *context, int row)
{
    for (int i = 0; i < pages->computed_count; i++) {
        ComputedColumn *column = &pages->computed[i];
        bool is_null;
        Datum value = ExecEvalExpr(column->expression, context, &is_null);
        if (is_null)
            return false;
        store_att_byval(&column->cells[row], value, column->length);
    }
    return true;
}

static void add_row(const HeapPages *pages, ChunkWriter *writer)
{
    ScanState *node = &pages->leaf.scan->ss;
    TupleTableSlot *row = node->ss_ScanTupleSlot;
    if (pages->is_projected && node->ps.ps_ProjInfo)
        row = ExecProject(node->ps.ps_ProjInfo);
    else
        slot_getsomeattrs(row,
                          pages->is_projected ? writer->columns->count : pages->last_attribute);
    chunk_writer_add_row(writer, row, pages->attributes);
}

/* It runs in the memory of the scan's expressions, which is emptied after each row that used it. */
static void read_page(HeapPages *pages, HeapScanDesc scan, ChunkWriter *writer)
{
    ScanState *node = &pages->leaf.scan->ss;
    ExprContext *context = node->ps.ps_ExprContext;
    Page page = BufferGetPage(scan->rs_cbuf);
    HeapTupleData tuple = {.t_tableOid = RelationGetRelid(table_of(pages))};
    int plain_count = 0;
    const int count = (int)scan->rs_ntuples;
    const bool has_fixed_offsets = pages->has_fixed_offsets;
    const bool has_expressions = node->ps.qual || pages->is_projected;
    const AttrNumber last_attribute = pages->last_attribute;
    context->ecxt_scantuple = node->ss_ScanTupleSlot;
    for (int i = 0; i < count; i++) {
        ItemId item = PageGetItemId(page, scan->rs_vistuples[i]);
        HeapTupleHeader header = (HeapTupleHeader)PageGetItem(page, item);
        bool is_copied = has_fixed_offsets && is_plain(header, last_attribute);
        if (has_expressions || !is_copied) {
            CHECK_FOR_INTERRUPTS();
            if (!context->ecxt_per_tuple_memory->isReset)
                ResetExprContext(context);
            tuple.t_len = ItemIdGetLength(item);
            tuple.t_data = header;
            ItemPointerSet(&tuple.t_self, scan->rs_cblock, scan->rs_vistuples[i]);
            ExecStoreBufferHeapTuple(&tuple, node->ss_ScanTupleSlot, scan->rs_cbuf);
            if (!ExecQual(node->ps.qual, context))
                continue;
            is_copied = is_copied && compute_columns(pages, context, plain_count);
        }
        if (is_copied) {
            pages->rows[plain_count++] = (const char *)header + header->t_hoff;
            continue;
        }
        if (plain_count > 0)
            chunk_writer_add_plain_rows(writer, pages->plain, plain_count);
        plain_count = 0;
        add_row(pages, writer);
    }
    if (plain_count > 0)
        chunk_writer_add_plain_rows(writer, pages->plain, plain_count);
    ExecClearTuple(node->ss_ScanTupleSlot);
}

static void read_bare_scan(HeapPages *pages, ChunkWriter *writer, PartLook *look)
{
    HeapScanDesc scan = (HeapScanDesc)pages->scan;
    while (!writer->stopped && heap_getnext(pages->scan, ForwardScanDirection)) {
        CHECK_FOR_INTERRUPTS();
        if (look)
            part_look_until(look, scan->rs_cblock + 1);
        MemoryContext caller =
            MemoryContextSwitchTo(pages->leaf.top->ps_ExprContext->ecxt_per_tuple_memory);
        read_page(pages, scan, writer);
        MemoryContextSwitchTo(caller);

        /* Skip the rest of the page, but count its rows as heap_getnext() would. */
        count_rows_returned(table_of(pages), (int)scan->rs_ntuples - 1);
        scan->rs_cindex = scan->rs_ntuples - 1;
    }
}

static void read_through_executor(HeapPages *pages, ChunkWriter *writer)
{
    while (!writer->stopped) {
        TupleTableSlot *row = ExecProcNode(pages->leaf.top);
        if (TupIsNull(row))
            return;
        slot_getallattrs(row);
        MemoryContext caller = MemoryContextSwitchTo(pages->scratch);
        chunk_writer_add_row(writer, row, pages->attributes);
        MemoryContextSwitchTo(caller);
        MemoryContextReset(pages->scratch);
    }
}

void heap_pages_read(HeapPages *pages, PageRun run, ChunkWriter *writer, PartLook *look)
{
    if (run.count == 0)
        return;
    /* Executor nodes keep what they allocate until the query ends. */
    MemoryContext caller = MemoryContextSwitchTo(pages->leaf.top->state->es_query_cxt);
    ExecReScan(pages->leaf.top);
    heap_setscanlimits(pages->scan, run.first, run.count);
    if (is_bare_scan(&pages->leaf))
        read_bare_scan(pages, writer, look);
    else
        read_through_executor(pages, writer);
    MemoryContextSwitchTo(caller);
}
