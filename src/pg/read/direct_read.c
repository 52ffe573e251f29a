/*
 * The direct reader: a parallel sequential scan that bypasses the executor, whose work for each row
 * costs more than most jobs do.
 *
 * It is used when the planner's plan for the input is only sequential scans of heap tables, perhaps
 * under an Append, with no filter and no expression. Each scanned table is a leaf. A leaf's pages
 * are cut into parts of a fixed size, and a part into slices if its pages are costly to read. This
 * backend and its parallel workers claim slices from an atomic counter, read them with heap_pages.c
 * under the statement's snapshot, and each send their chunks over their own connection to the
 * engine.
 *
 * A chunk carries the number of its slice, so the engine can put the rows back in table order,
 * however many workers there were. The same scan serves the fingerprint. It then reads only the
 * pages in a bitmap, and hashes their rows without sending them.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "pg/connection/supervisor.h"
#include "pg/read/direct_read.h"
#include "pg/read/heap_pages.h"
#include "port/atomics.h"
#include "port/pg_bitutils.h"
#include "storage/bufmgr.h"
#include "storage/spin.h"
#include "utils/rel.h"

#define SHARED_READ_KEY 1

/* The time to read a page of blobs, or of text to be parsed, relative to a page of numbers. */
#define BLOB_PAGE_COST 8
#define PARSED_PAGE_COST 64

/* The state of one scan of all the leaves. Workers get a copy, so it holds no pointers. */
typedef struct SharedScan {
    int column_count; /* the columns follow the leaves */
    int input;
    Welcome job;
    bool only_hashes; /* if so, a bitmap of the pages to read follows the columns */
    uint32 parts;
    uint32 slices; /* in each part */
    pg_atomic_uint32 next_slice;
    slock_t tally_lock;
    ReadTally tally;
    int leaf_count;
    Leaf leaves[FLEXIBLE_ARRAY_MEMBER];
} SharedScan;

static Column *columns_of(const SharedScan *shared)
{
    return (Column *)&shared->leaves[shared->leaf_count];
}

static uint8 *bitmap_of(const SharedScan *shared)
{
    return (uint8 *)(columns_of(shared) + shared->column_count);
}

static bool collect_scans(const Plan *plan, List **scans)
{
    if (plan->qual || plan->initPlan)
        return false;
    if (IsA(plan, SeqScan)) {
        *scans = lappend(*scans, (void *)plan);
        return true;
    }
    if (!IsA(plan, Append))
        return false;
    ListCell *cell;
    foreach (cell, ((const Append *)plan)->appendplans)
        if (!collect_scans(lfirst(cell), scans))
            return false;
    return true;
}

static uint64 page_cost(const ColumnList *columns)
{
    for (int i = 0; i < columns->count; i++)
        if (OidIsValid(columns->items[i].config))
            return PARSED_PAGE_COST;
    return shape_of_columns(columns).counts[CELL_BLOB] > 0 ? BLOB_PAGE_COST : 1;
}

static BlockNumber count_toast_pages(Relation table)
{
    if (!OidIsValid(table->rd_rel->reltoastrelid))
        return 0;
    Relation toast = table_open(table->rd_rel->reltoastrelid, AccessShareLock);
    BlockNumber pages = RelationGetNumberOfBlocks(toast);
    table_close(toast, AccessShareLock);
    return pages;
}

/* A column that this backend has altered since the query was analyzed is left to the executor. */
static bool find_attributes(const ColumnList *columns, const Scan *scan, Relation table, Leaf *leaf)
{
    if (list_length(scan->plan.targetlist) != columns->count)
        return false;
    for (int i = 0; i < columns->count; i++) {
        const Var *column = (Var *)list_nth_node(TargetEntry, scan->plan.targetlist, i)->expr;
        if (!IsA(column, Var) || column->varattno <= 0 ||
            column->varattno > RelationGetNumberOfAttributes(table) ||
            TupleDescAttr(RelationGetDescr(table), column->varattno - 1)->atttypid !=
                column->vartype)
            return false;
        leaf->attributes[i] = column->varattno;
    }
    return true;
}

static bool add_leaf(DirectRead *read, const Scan *scan, List *range_table)
{
    Leaf *leaf = &read->leaves[read->leaf_count++];
    leaf->table = rt_fetch(scan->scanrelid, range_table)->relid;
    Relation table = table_open(leaf->table, NoLock);
    bool is_plain = table->rd_tableam == GetHeapamTableAmRoutine() &&
                    find_attributes(read->columns, scan, table, leaf);
    leaf->pages = is_plain ? RelationGetNumberOfBlocks(table) : 0;
    if (is_plain && page_cost(read->columns) > 1)
        read->toast_pages += count_toast_pages(table);
    read->has_temporary_table |= RelationUsesLocalBuffers(table);
    table_close(table, NoLock);

    /* An empty table still gets a part: scanning it takes the predicate lock. */
    leaf->first_part = read->parts;
    leaf->end_part = read->parts += Max(divide_up(leaf->pages, PAGES_PER_PART), 1);
    read->pages += leaf->pages;
    return is_plain;
}

DirectRead *direct_read_plan(const PlannedStmt *plan, const ColumnList *columns)
{
    /* Renaming an enum's value changes a direction, but no page, so a fingerprint would miss it. */
    for (int i = 0; i < columns->count; i++)
        if (columns->items[i].kind == COLUMN_DIRECTION && columns->items[i].is_enum)
            return NULL;
    List *scans = NIL;
    if (!collect_scans(plan->planTree, &scans))
        return NULL;
    DirectRead *read = palloc(sizeof *read);
    *read = (DirectRead){.columns = columns, .leaves = palloc0(list_length(scans) * sizeof(Leaf))};
    ListCell *cell;
    foreach (cell, scans) {
        CHECK_FOR_INTERRUPTS();
        if (!add_leaf(read, lfirst(cell), plan->rtable))
            return NULL;
    }
    return read;
}

static bool page_is_wanted(const uint8 *wanted, BlockNumber page)
{
    return !wanted || (wanted[page / BITS_PER_BYTE] >> page % BITS_PER_BYTE & 1);
}

static void read_slice(const SharedScan *shared, const Leaf *leaf, uint32 slice, HeapPages *pages,
                       ChunkWriter *writer)
{
    uint32 part = slice / shared->slices;
    const uint8 *bitmap = bitmap_of(shared);
    const uint8 *wanted =
        shared->only_hashes ? bitmap + (size_t)part * BITMAP_BYTES_PER_PART : NULL;
    BlockNumber first = (part - leaf->first_part) * PAGES_PER_PART;
    BlockNumber length = PAGES_PER_PART / shared->slices;
    BlockNumber start = slice % shared->slices * length;
    BlockNumber count = Min(start + length, leaf->pages - first);
    chunk_writer_begin_part(writer, slice);
    for (BlockNumber begin = start, end; begin < count; begin = end + 1) {
        for (end = begin; end < count && page_is_wanted(wanted, end);)
            end++;
        if (end > begin)
            heap_pages_read(pages, first + begin, end - begin, writer);
    }
}

static void read_parts(SharedScan *shared, Client *client)
{
    const ColumnList columns = {shared->column_count, columns_of(shared)};
    ChunkWriter writer = chunk_writer_start(
        &columns, client, shared->only_hashes ? &shared->job.secret : NULL, shared->input);
    const Leaf *leaf = shared->leaves;
    uint32 slice = pg_atomic_fetch_add_u32(&shared->next_slice, 1);
    while (slice / shared->slices < shared->parts && !writer.stopped) {
        while (slice / shared->slices >= leaf->end_part)
            leaf++;
        HeapPages pages;
        heap_pages_open(&pages, leaf->table, leaf->attributes, &writer);
        for (; slice / shared->slices < leaf->end_part && !writer.stopped;
             slice = pg_atomic_fetch_add_u32(&shared->next_slice, 1))
            read_slice(shared, leaf, slice, &pages, &writer);
        heap_pages_close(&pages);
    }
    ReadTally own = chunk_writer_finish(&writer);
    SpinLockAcquire(&shared->tally_lock);
    shared->tally = tally_sum(shared->tally, own);
    SpinLockRelease(&shared->tally_lock);
}

void irregpu_read_worker_main(dsm_segment *segment, shm_toc *contents)
{
    (void)segment;
    SharedScan *shared = shm_toc_lookup(contents, SHARED_READ_KEY, false);
    if (shared->only_hashes) {
        read_parts(shared, NULL);
        return;
    }
    Message request = message_make(MESSAGE_JOIN_JOB);
    request.welcome = shared->job;
    Message reply;
    Client *client = client_open(&request, &reply, ONLY_IF_RUNNING);
    /* A worker that gets no buffer leaves its share to the others. */
    if (!client || reply.type != MESSAGE_READY)
        return;
    read_parts(shared, client);
    client_close(client);
}

/* Sizes a slice so that, with its TOAST pages, it has about as many pages as a plain part. */
static uint32 slices_per_part(const DirectRead *read)
{
    uint64 growth = 1 + read->toast_pages / Max(read->pages, 1);
    /* Parsing is slow enough to share out a table of one part. */
    growth *= divide_up(page_cost(read->columns), BLOB_PAGE_COST);
    return pg_prevpower2_32((uint32)Min(growth, PAGES_PER_PART));
}

static int workers_wanted(const DirectRead *read, uint64 pages)
{
    if (read->has_temporary_table || IsParallelWorker())
        return 0;
    uint64 toast_pages = read->toast_pages / Max(read->pages, 1) * pages;
    uint64 work = (pages + toast_pages) * page_cost(read->columns);
    /* Starting a worker takes as long as reading a few times min_parallel_table_scan_size. */
    uint64 worthwhile = work / Max(4 * (uint64)min_parallel_table_scan_size, 1);
    uint64 slices =
        Max(read->parts, divide_up(read->pages, PAGES_PER_PART / slices_per_part(read)));
    return (int)Min(Min(worthwhile, slices - 1), (uint64)max_parallel_workers_per_gather);
}

static ParallelContext *prepare_workers(int count, Size shared_bytes)
{
    EnterParallelMode();
    ParallelContext *context =
        CreateParallelContext(LIBRARY_NAME, "irregpu_read_worker_main", count);
    shm_toc_estimate_chunk(&context->estimator, shared_bytes);
    shm_toc_estimate_keys(&context->estimator, 1);
    InitializeParallelDSM(context);
    return context;
}

static ReadTally run_scan(DirectRead *read, Client *client, Welcome job, const uint8 *bitmap,
                          uint64 pages)
{
    Size leaf_bytes = read->leaf_count * sizeof(Leaf);
    Size bitmap_bytes = bitmap ? (Size)read->parts * BITMAP_BYTES_PER_PART : 0;
    Size column_bytes = read->columns->count * sizeof(Column);
    Size bytes = sizeof(SharedScan) + leaf_bytes + column_bytes + bitmap_bytes;
    int wanted = workers_wanted(read, pages);
    ParallelContext *context = wanted > 0 ? prepare_workers(wanted, bytes) : NULL;

    SharedScan *shared = context ? shm_toc_allocate(context->toc, bytes) : palloc(bytes);
    *shared = (SharedScan){.column_count = read->columns->count,
                           .input = read->input,
                           .job = job,
                           .tally = NOTHING_READ,
                           .only_hashes = bitmap != NULL,
                           .parts = read->parts,
                           .slices = slices_per_part(read),
                           .leaf_count = read->leaf_count};
    pg_atomic_init_u32(&shared->next_slice, 0);
    SpinLockInit(&shared->tally_lock);
    memcpy(shared->leaves, read->leaves, leaf_bytes);
    memcpy(columns_of(shared), read->columns->items, column_bytes);
    if (bitmap)
        memcpy(bitmap_of(shared), bitmap, bitmap_bytes);

    if (context) {
        shm_toc_insert(context->toc, SHARED_READ_KEY, shared);
        LaunchParallelWorkers(context);
        read->workers = Max(read->workers, context->nworkers_launched);
    }
    read_parts(shared, client);
    if (!context)
        return shared->tally;
    WaitForParallelWorkersToFinish(context);
    ReadTally tally = shared->tally;
    DestroyParallelContext(context);
    ExitParallelMode();
    return tally;
}

ReadTally direct_read_send(DirectRead *read, Client *client, Welcome job)
{
    return run_scan(read, client, job, NULL, read->pages);
}

ReadTally direct_read_hash(DirectRead *read, Digest secret, const uint8 *bitmap)
{
    uint64 pages = pg_popcount((const char *)bitmap, (int)(read->parts * BITMAP_BYTES_PER_PART));
    return run_scan(read, NULL, (Welcome){.secret = secret}, bitmap, pages);
}
