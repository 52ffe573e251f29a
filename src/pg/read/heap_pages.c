/*
 * Reads a heap table a page at a time. heap_getnext() is called once for each page, so that
 * PostgreSQL pins the page, decides which rows are visible and notes serializable conflicts. The
 * rows that it lists in rs_vistuples then go through the scan's own filter, whose conditions are in
 * the planner's order, so that a policy or a security barrier comes first. Those whose columns lie
 * at fixed offsets are filtered, computed and copied a column at a time. The others are deformed
 * one by one, for the executor's own ExecQual and ExecProject.
 *
 * If the plan has more above the scan, such as a join, the executor runs all of that, with the scan
 * limited to the run of pages.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/tupmacs.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "pg/compat.h"
#include "pg/read/heap_pages.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

typedef struct ComputedColumn {
    VectorStep *expression;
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

static ComputedColumn *compile_column(const Expr *value, FixedLayout *layout)
{
    ComputedColumn *column = palloc(sizeof *column);
    bool is_by_value;
    get_typlenbyval(exprType((const Node *)value), &column->length, &is_by_value);
    for (int row = 0; row < MaxHeapTuplesPerPage; row++)
        column->rows[row] = (const char *)&column->cells[row];
    return is_by_value && (column->expression = vector_compile(value, layout)) ? column : NULL;
}

static bool plan_copying(HeapPages *pages, int columns)
{
    const Plan *plan = pages->leaf.top->plan;
    FixedLayout *layout = &pages->layout;
    *layout = fixed_layout_of(RelationGetDescr(table_of(pages)));
    layout->last_used = pages->last_attribute;
    if (layout->last_used > layout->last_fixed)
        return false;
    pages->plain = palloc(columns * sizeof(PlainColumn));
    pages->computed = palloc0(columns * sizeof(ComputedColumn *));
    for (int i = 0; i < columns; i++) {
        const Expr *value = list_nth_node(TargetEntry, plan->targetlist, i)->expr;
        if (pages->attributes[i])
            pages->plain[i] =
                (PlainColumn){pages->stored_rows, layout->offsets[pages->attributes[i]]};
        else if ((pages->computed[i] = compile_column(value, layout)))
            pages->plain[i] = (PlainColumn){pages->computed[i]->rows, 0};
        else
            return false;
    }
    pages->filter = plan->qual ? vector_compile(make_ands_explicit(plan->qual), layout) : NULL;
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
                         .memory = AllocSetContextCreate(CurrentMemoryContext, "irregpu leaf",
                                                         ALLOCSET_DEFAULT_SIZES)};
    MemoryContext caller = MemoryContextSwitchTo(pages->memory);
    pages->scratch = AllocSetContextCreate(pages->memory, "irregpu row", ALLOCSET_DEFAULT_SIZES);
    pages->attributes = palloc(columns * sizeof(AttrNumber));
    for (int i = 0; i < columns; i++) {
        pages->attributes[i] = leaf_attribute(leaf, i);
        pages->last_attribute = Max(pages->last_attribute, pages->attributes[i]);
        pages->is_projected |= !pages->attributes[i];
    }
    pages->copies_rows =
        is_bare_scan(leaf) && chunk_writer_takes_plain_rows(writer) && plan_copying(pages, columns);
    for (int i = 0; pages->is_projected && i < columns; i++)
        pages->attributes[i] = (AttrNumber)(i + 1);
    MemoryContextSwitchTo(caller);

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
    MemoryContextDelete(pages->memory);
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

/* The rows of a page that wait to be copied together. */
typedef struct PendingRows {
    int count;
    const char *data[MaxHeapTuplesPerPage];
    OffsetNumber offsets[MaxHeapTuplesPerPage];
} PendingRows;

/* Puts the row in the scan's slot, where it stays until the next. */
static bool passes_filter(HeapPages *pages, OffsetNumber offset)
{
    CHECK_FOR_INTERRUPTS();
    HeapScanDesc scan = (HeapScanDesc)pages->scan;
    ScanState *node = &pages->leaf.scan->ss;
    Page page = BufferGetPage(scan->rs_cbuf);
    ItemId item = PageGetItemId(page, offset);
    pages->row =
        (HeapTupleData){ItemIdGetLength(item), .t_tableOid = RelationGetRelid(table_of(pages)),
                        .t_data = (HeapTupleHeader)PageGetItem(page, item)};
    ItemPointerSet(&pages->row.t_self, scan->rs_cblock, offset);
    ExprContext *context = node->ps.ps_ExprContext;
    if (!context->ecxt_per_tuple_memory->isReset)
        ResetExprContext(context);
    context->ecxt_scantuple =
        ExecStoreBufferHeapTuple(&pages->row, node->ss_ScanTupleSlot, scan->rs_cbuf);
    return ExecQual(node->ps.qual, context);
}

static void add_row(HeapPages *pages, OffsetNumber offset, ChunkWriter *writer)
{
    if (!passes_filter(pages, offset))
        return;
    ScanState *node = &pages->leaf.scan->ss;
    TupleTableSlot *row = node->ss_ScanTupleSlot;
    if (pages->is_projected && node->ps.ps_ProjInfo)
        row = ExecProject(node->ps.ps_ProjInfo);
    else
        slot_getsomeattrs(row,
                          pages->is_projected ? writer->columns->count : pages->last_attribute);
    chunk_writer_add_row(writer, row, pages->attributes);
}

/* Returns how many rows pass the filter, or -1 if a null was met. */
static int filter_and_compute(HeapPages *pages, const PendingRows *rows, int columns)
{
    Selection kept;
    kept.count = rows->count;
    for (int i = 0; i < rows->count; i++)
        kept.rows[i] = i;
    if (pages->filter && !vector_filter(pages->filter, rows->data, &kept))
        return -1;
    for (int i = 0; i < kept.count; i++)
        pages->stored_rows[i] = rows->data[kept.rows[i]];
    for (ComputedColumn **next = pages->computed; next < pages->computed + columns; next++) {
        ComputedColumn *column = *next;
        const Datum *values =
            column ? vector_evaluate(column->expression, rows->data, &kept) : NULL;
        if (column && !values)
            return -1;
        for (int i = 0; column && i < kept.count; i++)
            store_att_byval(&column->cells[i], values[kept.rows[i]], column->length);
    }
    return kept.count;
}

static void copy_rows(HeapPages *pages, PendingRows *rows, ChunkWriter *writer)
{
    if (rows->count == 0)
        return;
    int kept = rows->count;
    if (pages->filter || pages->is_projected)
        kept = filter_and_compute(pages, rows, writer->columns->count);
    else
        memcpy(pages->stored_rows, rows->data, kept * sizeof *rows->data);
    if (kept > 0)
        chunk_writer_add_plain_rows(writer, pages->plain, kept);
    for (int i = 0; kept < 0 && i < rows->count; i++)
        add_row(pages, rows->offsets[i], writer);
    rows->count = 0;
}

/* It runs in the memory of the scan's expressions. */
static void read_page(HeapPages *pages, HeapScanDesc scan, ChunkWriter *writer)
{
    ScanState *node = &pages->leaf.scan->ss;
    Page page = BufferGetPage(scan->rs_cbuf);
    PendingRows pending;
    pending.count = 0;
    const int count = (int)scan->rs_ntuples;
    const bool copies_rows = pages->copies_rows;
    const bool filters_each_row = node->ps.qual && !pages->filter;
    const AttrNumber last_attribute = pages->layout.last_used;
    for (int i = 0; i < count; i++) {
        OffsetNumber offset = scan->rs_vistuples[i];
        HeapTupleHeader header = (HeapTupleHeader)PageGetItem(page, PageGetItemId(page, offset));
        if (!copies_rows || !is_plain(header, last_attribute)) {
            copy_rows(pages, &pending, writer);
            add_row(pages, offset, writer);
        } else if (!filters_each_row || passes_filter(pages, offset)) {
            pending.data[pending.count] = (const char *)header + header->t_hoff;
            pending.offsets[pending.count++] = offset;
        }
    }
    copy_rows(pages, &pending, writer);
    ExecClearTuple(node->ss_ScanTupleSlot);
    ResetExprContext(node->ps.ps_ExprContext);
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
