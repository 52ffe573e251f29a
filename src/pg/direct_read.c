#include "postgres.h"

#include "access/parallel.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "pg/direct_read.h"
#include "pg/heap_pages.h"
#include "pg/supervisor.h"
#include "port/atomics.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#define PAGES_PER_PART 256
#define SHARED_READ_KEY 1

typedef struct Leaf {
    Oid table;
    BlockNumber pages; /* any added since hold only rows that our snapshot cannot see */
    uint32 first_part;
    uint32 end_part;
    AttrNumber attributes[MAX_COLUMNS];
} Leaf;

struct DirectRead {
    ColumnList columns;
    uint64 job_id;
    uint64 pages;
    uint32 parts;
    bool has_temporary_table;
    pg_atomic_uint32 next_part;
    pg_atomic_uint64 worker_rows;
    int leaf_count;
    Leaf leaves[FLEXIBLE_ARRAY_MEMBER];
};

static Size size_with_leaves(int leaves)
{
    return offsetof(DirectRead, leaves) + leaves * sizeof(Leaf);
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

static bool add_leaf(DirectRead *read, const Scan *scan, List *range_table)
{
    Leaf *leaf = &read->leaves[read->leaf_count++];
    if (list_length(scan->plan.targetlist) != read->columns.count)
        return false;
    for (int i = 0; i < read->columns.count; i++) {
        const Var *column = (Var *)list_nth_node(TargetEntry, scan->plan.targetlist, i)->expr;
        if (!IsA(column, Var) || column->varattno <= 0)
            return false;
        leaf->attributes[i] = column->varattno;
    }

    leaf->table = rt_fetch(scan->scanrelid, range_table)->relid;
    Relation table = table_open(leaf->table, NoLock);
    bool is_heap = table->rd_tableam == GetHeapamTableAmRoutine();
    leaf->pages = is_heap ? RelationGetNumberOfBlocks(table) : 0;
    read->has_temporary_table |= RelationUsesLocalBuffers(table);
    table_close(table, NoLock);

    /* An empty table still gets a part: scanning it takes the predicate lock. */
    leaf->first_part = read->parts;
    leaf->end_part = read->parts += Max(divide_up(leaf->pages, PAGES_PER_PART), 1);
    read->pages += leaf->pages;
    return is_heap;
}

DirectRead *direct_read_plan(const PlannedStmt *plan, const ColumnList *columns)
{
    List *scans = NIL;
    if (!collect_scans(plan->planTree, &scans))
        return NULL;
    DirectRead *read = palloc0(size_with_leaves(list_length(scans)));
    read->columns = *columns;
    ListCell *cell;
    foreach (cell, scans)
        if (!add_leaf(read, lfirst(cell), plan->rtable))
            return NULL;
    return read;
}

static void read_parts(DirectRead *read, ChunkWriter *writer)
{
    const Leaf *leaf = read->leaves;
    uint32 part = pg_atomic_fetch_add_u32(&read->next_part, 1);
    while (part < read->parts && !writer->stopped) {
        while (part >= leaf->end_part)
            leaf++;
        HeapPages pages;
        heap_pages_open(&pages, leaf->table, leaf->attributes, read->columns.count);
        for (; part < leaf->end_part && !writer->stopped;
             part = pg_atomic_fetch_add_u32(&read->next_part, 1)) {
            BlockNumber first = (part - leaf->first_part) * PAGES_PER_PART;
            chunk_writer_begin_part(writer, part);
            if (first < leaf->pages)
                heap_pages_read(&pages, first, Min(PAGES_PER_PART, leaf->pages - first), writer);
        }
        heap_pages_close(&pages);
    }
    chunk_writer_finish(writer);
}

void irregpu_read_worker_main(dsm_segment *segment, shm_toc *contents)
{
    (void)segment;
    DirectRead *read = shm_toc_lookup(contents, SHARED_READ_KEY, false);
    Message request = message_make(MESSAGE_JOIN_JOB);
    request.job_id = read->job_id;
    Message reply;
    Client *client = client_open(&request, &reply, ONLY_IF_RUNNING);
    /* A worker that gets no buffer leaves its share to the others. */
    if (!client || reply.type != MESSAGE_READY)
        return;
    ChunkWriter writer = chunk_writer_start(client, &read->columns, NULL);
    read_parts(read, &writer);
    pg_atomic_fetch_add_u64(&read->worker_rows, (int64)writer.rows_sent);
    client_close(client);
}

static int workers_wanted(const DirectRead *read)
{
    if (read->has_temporary_table || IsParallelWorker())
        return 0;
    /* A worker takes milliseconds to start, which is what reading a few times this many takes. */
    uint64 worthwhile = read->pages / Max(4 * (uint64)min_parallel_table_scan_size, 1);
    return (int)Min(Min(worthwhile, read->parts - 1), (uint64)max_parallel_workers_per_gather);
}

static void start_sharing(DirectRead *read, uint64_t job_id)
{
    read->job_id = job_id;
    pg_atomic_init_u32(&read->next_part, 0);
    pg_atomic_init_u64(&read->worker_rows, 0);
}

int direct_read_run(DirectRead *read, ChunkWriter *writer, uint64_t job_id, uint64_t *worker_rows)
{
    int wanted = workers_wanted(read);
    if (wanted == 0) {
        start_sharing(read, job_id);
        read_parts(read, writer);
        *worker_rows = 0;
        return 0;
    }

    EnterParallelMode();
    ParallelContext *context =
        CreateParallelContext(LIBRARY_NAME, "irregpu_read_worker_main", wanted);
    Size size = size_with_leaves(read->leaf_count);
    shm_toc_estimate_chunk(&context->estimator, size);
    shm_toc_estimate_keys(&context->estimator, 1);
    InitializeParallelDSM(context);
    DirectRead *shared = memcpy(shm_toc_allocate(context->toc, size), read, size);
    start_sharing(shared, job_id);
    shm_toc_insert(context->toc, SHARED_READ_KEY, shared);

    LaunchParallelWorkers(context);
    read_parts(shared, writer);
    WaitForParallelWorkersToFinish(context);
    int launched = context->nworkers_launched;
    *worker_rows = pg_atomic_read_u64(&shared->worker_rows);
    DestroyParallelContext(context);
    ExitParallelMode();
    return launched;
}
