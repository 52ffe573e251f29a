/*
 * Reads a heap table a page at a time. heap_getnext() is called once for each page, so that
 * PostgreSQL pins the page, decides which rows are visible and notes serializable conflicts. The
 * rows that it lists in rs_vistuples are then copied out. Those whose columns lie at fixed offsets
 * are copied a column at a time, and the others are deformed one by one.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "pg/compat.h"
#include "pg/read/heap_pages.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

static bool find_fixed_offsets(HeapPages *pages, int columns)
{
    uintptr_t offset = 0;
    for (AttrNumber attribute = 1; attribute <= pages->last_attribute; attribute++) {
        Form_pg_attribute definition = TupleDescAttr(RelationGetDescr(pages->table), attribute - 1);
        if (definition->attlen < 0)
            return false;
        offset = att_align_nominal(offset, definition->attalign);
        for (int i = 0; i < columns; i++)
            if (pages->attributes[i] == attribute)
                pages->offsets[i] = (int)offset;
        offset += definition->attlen;
    }
    return true;
}

void heap_pages_open(HeapPages *pages, Oid table, const AttrNumber *attributes,
                     const ChunkWriter *writer)
{
    int columns = writer->columns->count;
    *pages = (HeapPages){.table = table_open(table, AccessShareLock), .attributes = attributes};
    for (int i = 0; i < columns; i++)
        pages->last_attribute = Max(pages->last_attribute, attributes[i]);
    pages->has_fixed_offsets =
        chunk_writer_takes_plain_rows(writer) && find_fixed_offsets(pages, columns);
    pages->row = MakeSingleTupleTableSlot(RelationGetDescr(pages->table), &TTSOpsHeapTuple);
    pages->scratch =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu page", ALLOCSET_DEFAULT_SIZES);
    pages->scan = table_beginscan_strat(pages->table, GetActiveSnapshot(), 0, NULL, true, false);
    /* Beginning the scan has taken the predicate lock and counted it. Without this flag, the rescan
     * for each run of pages is not counted as another scan. */
    pages->scan->rs_flags &= ~SO_TYPE_SEQSCAN;
}

void heap_pages_close(HeapPages *pages)
{
    table_endscan(pages->scan);
    ExecDropSingleTupleTableSlot(pages->row);
    MemoryContextDelete(pages->scratch);
    table_close(pages->table, NoLock);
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

static void read_page(HeapPages *pages, HeapScanDesc scan, ChunkWriter *writer)
{
    Page page = BufferGetPage(scan->rs_cbuf);
    const char *plain_rows[MaxHeapTuplesPerPage];
    int plain_count = 0;
    const int count = (int)scan->rs_ntuples;
    const bool has_fixed_offsets = pages->has_fixed_offsets;
    const AttrNumber last_attribute = pages->last_attribute;
    for (int i = 0; i < count; i++) {
        ItemId item = PageGetItemId(page, scan->rs_vistuples[i]);
        HeapTupleHeader header = (HeapTupleHeader)PageGetItem(page, item);
        if (has_fixed_offsets && is_plain(header, last_attribute)) {
            plain_rows[plain_count++] = (const char *)header + header->t_hoff;
            continue;
        }
        if (plain_count > 0)
            chunk_writer_add_plain_rows(writer, plain_rows, plain_count, pages->offsets);
        plain_count = 0;
        HeapTupleData tuple = {.t_len = ItemIdGetLength(item), .t_data = header};
        ExecStoreHeapTuple(&tuple, pages->row, false);
        slot_getsomeattrs(pages->row, last_attribute);
        chunk_writer_add_row(writer, pages->row, pages->attributes);
    }
    if (plain_count > 0)
        chunk_writer_add_plain_rows(writer, plain_rows, plain_count, pages->offsets);
    ExecClearTuple(pages->row);
}

void heap_pages_read(HeapPages *pages, BlockNumber first, BlockNumber count, ChunkWriter *writer)
{
    HeapScanDesc scan = (HeapScanDesc)pages->scan;
    table_rescan(pages->scan, NULL);
    heap_setscanlimits(pages->scan, first, count);
    while (!writer->stopped && heap_getnext(pages->scan, ForwardScanDirection)) {
        CHECK_FOR_INTERRUPTS();
        MemoryContext caller = MemoryContextSwitchTo(pages->scratch);
        read_page(pages, scan, writer);
        MemoryContextSwitchTo(caller);
        MemoryContextReset(pages->scratch);

        /* Skip the rest of the page, but count its rows as heap_getnext() would. */
        count_rows_returned(pages->table, (int)scan->rs_ntuples - 1);
        scan->rs_cindex = scan->rs_ntuples - 1;
    }
}
