/*
 * The direct reader: a parallel scan that keeps rows in their order, and that for most plans
 * bypasses the executor, whose work for each row costs more than most jobs do.
 *
 * It is used when the plan's result is that of its leaves (see scans.h). A leaf's pages are cut
 * into parts, and a part into slices if its pages are costly to read. This backend and its parallel
 * workers each start an executor on the plan. They claim slices from an atomic counter, read them
 * with heap_pages.c under the statement's snapshot, and each send their chunks over their own
 * connection to the engine.
 *
 * A chunk carries the number of its slice, so the engine can put the rows back in table order,
 * however many workers there were. The same pass makes the notes of row_versions.c, for any plan.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "pg/bytes.h"
#include "pg/compat.h"
#include "pg/connection/supervisor.h"
#include "pg/read/direct_read.h"
#include "pg/read/heap_pages.h"
#include "port/atomics.h"
#include "port/pg_bitutils.h"
#include "storage/bufmgr.h"
#include "storage/spin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

/* The time to read a page of blobs, or of text to be parsed, relative to a page of numbers. */
#define BLOB_PAGE_COST 8
#define PARSED_PAGE_COST 64
#define MAX_SLICES 256

/* The state of one pass, and the keys of what workers find beside it. */
enum { PROGRESS_KEY = 1, TABLES_KEY, COLUMNS_KEY, ACTIONS_KEY, NOTES_KEY, PLAN_KEY };

typedef struct PassProgress {
    int table_count;
    int leaf_count;
    int column_count;
    int input;
    Welcome job;
    Moment now;
    bool sends_rows;
    bool hashes_rows;
    uint32 parts;
    uint32 slices; /* in each part */
    pg_atomic_uint32 next_slice;
    slock_t tally_lock;
    ReadTally tally;
    uint64 rows_hashed;
} PassProgress;

/* One process's view of the pass. */
typedef struct Participant {
    PassProgress *shared;
    const ScannedTable *tables;
    ColumnList columns;
    const uint8 *actions;
    PageNote *notes;
    const Leaf *leaves;
    ChunkWriter writer;
    uint32 slice;
    uint64 rows_hashed;
} Participant;

static uint32 part_claimed(const Participant *own)
{
    return own->slice / own->shared->slices;
}

static void claim_slice(Participant *own)
{
    do
        own->slice = pg_atomic_fetch_add_u32(&own->shared->next_slice, 1);
    while (part_claimed(own) < own->shared->parts && !own->actions[part_claimed(own)]);
}

/* Only a part that is one slice has a note made while its rows are sent. */
static void read_slice(Participant *own, const ScannedTable *table, HeapPages *pages,
                       TableVersions *versions)
{
    uint32 part = part_claimed(own);
    PageRun run = pages_of_part(table, part);
    bool makes_note = own->actions[part] & MAKE_NOTE;
    PartLook look = makes_note ? part_look_begin(versions, run) : (PartLook){0};
    if (own->actions[part] & SEND_ROWS) {
        uint64 slices = own->shared->slices;
        BlockNumber begin = run.count * (own->slice % slices) / slices;
        BlockNumber end = run.count * (own->slice % slices + 1) / slices;
        chunk_writer_begin_part(&own->writer, own->slice);
        heap_pages_read(pages, (PageRun){run.first + begin, end - begin}, &own->writer,
                        makes_note ? &look : NULL);
    }
    if (makes_note)
        part_look_finish(&look, &own->notes[part]);
}

static void read_table(Participant *own, const ScannedTable *table)
{
    const PassProgress *shared = own->shared;
    bool is_read = shared->sends_rows && table < own->tables + shared->leaf_count;
    HeapPages pages;
    TableVersions versions = {0};
    if (is_read)
        heap_pages_open(&pages, &own->leaves[table - own->tables], &own->writer);
    if (own->notes)
        versions = table_versions_open(table, shared->now, shared->job.secret);
    for (; part_claimed(own) < table->end_part && !own->writer.stopped; claim_slice(own))
        read_slice(own, table, &pages, &versions);
    own->rows_hashed += versions.rows_hashed;
    if (own->notes)
        table_versions_close(&versions);
    if (is_read)
        heap_pages_close(&pages);
}

static void take_part(Participant *own, Client *client)
{
    PassProgress *shared = own->shared;
    if (shared->sends_rows) {
        own->writer = chunk_writer_start(
            &own->columns, client, shared->hashes_rows ? &shared->job.secret : NULL, shared->input);
        for (int i = 0; i < shared->leaf_count; i++)
            leaf_shut(&own->leaves[i]);
    }
    claim_slice(own);
    for (int i = 0; i < shared->table_count && !own->writer.stopped; i++)
        if (part_claimed(own) < own->tables[i].end_part)
            read_table(own, &own->tables[i]);
    ReadTally tally = shared->sends_rows ? chunk_writer_finish(&own->writer) : NOTHING_READ;
    SpinLockAcquire(&shared->tally_lock);
    shared->tally = tally_sum(shared->tally, tally);
    shared->rows_hashed += own->rows_hashed;
    SpinLockRelease(&shared->tally_lock);
}

/* A worker that gets no buffer, or finds other leaves, leaves its share to the others. */
static void send_as_worker(Participant *own, const char *plan)
{
    QueryDesc *query = CreateQueryDesc(stringToNode(plan), "", GetActiveSnapshot(), InvalidSnapshot,
                                       None_Receiver, NULL, NULL, 0);
    /* Other extensions' hooks have seen this query start in the leader. */
    standard_ExecutorStart(query, 0);
    own->leaves = leaves_of(query, own->tables, own->shared->leaf_count);
    Message request = message_make(MESSAGE_JOIN_JOB);
    request.welcome = own->shared->job;
    Message reply;
    Client *client = own->leaves ? client_open(&request, &reply, ONLY_IF_RUNNING) : NULL;
    if (client && reply.type == MESSAGE_READY)
        take_part(own, client);
    if (client)
        client_close(client);
    standard_ExecutorFinish(query);
    standard_ExecutorEnd(query);
    FreeQueryDesc(query);
}

void irregpu_read_worker_main(dsm_segment *segment, shm_toc *contents)
{
    (void)segment;
    PassProgress *shared = shm_toc_lookup(contents, PROGRESS_KEY, false);
    Participant own = {shared,
                       shm_toc_lookup(contents, TABLES_KEY, false),
                       {shared->column_count, shm_toc_lookup(contents, COLUMNS_KEY, false)},
                       shm_toc_lookup(contents, ACTIONS_KEY, false),
                       .notes = shm_toc_lookup(contents, NOTES_KEY, true)};
    if (shared->sends_rows)
        send_as_worker(&own, shm_toc_lookup(contents, PLAN_KEY, false));
    else
        take_part(&own, NULL);
}

static uint64 page_cost(const ColumnList *columns)
{
    for (int i = 0; i < columns->count; i++)
        if (OidIsValid(columns->items[i].config))
            return PARSED_PAGE_COST;
    return shape_of_columns(columns).counts[CELL_BLOB] > 0 ? BLOB_PAGE_COST : 1;
}

/* How many pages are read for each of the leaves' own, with those of blobs in TOAST tables. */
static uint64 toast_growth(const DirectRead *read)
{
    uint64 own_pages = 0;
    uint64 toast_pages = 0;
    for (int i = 0; i < read->scans.leaf_count && page_cost(read->columns) > 1; i++) {
        Oid toast_id = read->scans.leaves[i].scan->ss.ss_currentRelation->rd_rel->reltoastrelid;
        own_pages += read->scans.tables[i].pages;
        if (!OidIsValid(toast_id))
            continue;
        Relation toast = table_open(toast_id, AccessShareLock);
        toast_pages += RelationGetNumberOfBlocks(toast);
        table_close(toast, AccessShareLock);
    }
    return 1 + toast_pages / Max(own_pages, 1);
}

static int workers_wanted(const DirectRead *read, const Participant *own, uint64 growth)
{
    const PassProgress *shared = own->shared;
    if (read->scans.has_temporary_table || IsParallelWorker() ||
        (shared->sends_rows && read->needs_leader))
        return 0;
    uint64 pages = 0;
    uint64 slices = 0;
    for (const ScannedTable *table = own->tables; table < own->tables + shared->table_count;
         table++)
        for (uint32 part = table->first_part; part < table->end_part; part++) {
            BlockNumber count = own->actions[part] ? pages_of_part(table, part).count : 0;
            pages += count;
            slices += Min(count, shared->slices);
        }
    uint64 work = shared->sends_rows ? pages * growth * page_cost(read->columns) : pages;
    /* Starting a worker takes as long as reading a few times min_parallel_table_scan_size. */
    uint64 worthwhile = work / Max(4 * (uint64)min_parallel_table_scan_size, 1);
    return (int)Min(Min(worthwhile, Max(slices, 1) - 1), (uint64)max_parallel_workers_per_gather);
}

static void run_with_workers(DirectRead *read, Participant *own, Client *client, int workers)
{
    PassProgress *progress = own->shared;
    PageNote *notes = own->notes;
    const char *plan = progress->sends_rows ? nodeToString(read->query->plannedstmt) : "";
    const Bytes pieces[] = {
        [PROGRESS_KEY] = BYTES_OF(*progress),
        [TABLES_KEY] = {own->tables, progress->table_count * sizeof(ScannedTable)},
        [COLUMNS_KEY] = {own->columns.items, own->columns.count * sizeof(Column)},
        [ACTIONS_KEY] = {own->actions, progress->parts},
        [NOTES_KEY] = {notes, notes ? progress->parts * sizeof *notes : 0},
        [PLAN_KEY] = {plan, strlen(plan) + 1}};
    EnterParallelMode();
    ParallelContext *context =
        CreateParallelContext(LIBRARY_NAME, "irregpu_read_worker_main", workers);
    for (size_t key = PROGRESS_KEY; key < lengthof(pieces); key++)
        shm_toc_estimate_chunk(&context->estimator, pieces[key].size);
    shm_toc_estimate_keys(&context->estimator, lengthof(pieces));
    InitializeParallelDSM(context);
    for (size_t key = PROGRESS_KEY; key < lengthof(pieces); key++)
        if (pieces[key].data)
            shm_toc_insert(context->toc, key,
                           memcpy(shm_toc_allocate(context->toc, pieces[key].size),
                                  pieces[key].data, pieces[key].size));
    own->shared = shm_toc_lookup(context->toc, PROGRESS_KEY, false);
    own->notes = shm_toc_lookup(context->toc, NOTES_KEY, true);
    LaunchParallelWorkers(context);
    read->workers = Max(read->workers, context->nworkers_launched);

    if (!parallel_leader_participation)
        WaitForParallelWorkersToFinish(context);
    take_part(own, client);
    WaitForParallelWorkersToFinish(context);
    *progress = *own->shared;
    if (notes)
        memcpy(notes, own->notes, pieces[NOTES_KEY].size);
    DestroyParallelContext(context);
    ExitParallelMode();
}

ReadTally direct_read_run(DirectRead *read, ReadPass pass, Client *client, Welcome job)
{
    const Scans *scans = &read->scans;
    const uint8 *actions =
        pass.actions ? pass.actions : memset(palloc0(scans->parts), SEND_ROWS, scans->leaf_parts);
    uint8 all_actions = 0;
    for (uint32 part = 0; part < scans->parts; part++)
        all_actions |= actions[part];
    if (!all_actions)
        return NOTHING_READ;
    /* A slice has about as much to read as a part of plain numbers. Parsing is slower still. */
    uint64 growth = pass.actions ? 1 : toast_growth(read);
    uint64 slices = pass.actions ? 1 : growth * divide_up(page_cost(read->columns), BLOB_PAGE_COST);
    PassProgress progress = {scans->table_count,
                             scans->leaf_count,
                             read->columns->count,
                             read->input,
                             job,
                             pass.now,
                             all_actions & SEND_ROWS,
                             pass.hashes_rows,
                             scans->parts,
                             Min(slices, MAX_SLICES),
                             .tally = NOTHING_READ};
    pg_atomic_init_u32(&progress.next_slice, 0);
    SpinLockInit(&progress.tally_lock);
    Participant own = {&progress,
                       scans->tables,
                       *read->columns,
                       actions,
                       all_actions & MAKE_NOTE ? pass.notes : NULL,
                       .leaves = scans->leaves};
    int workers = workers_wanted(read, &own, growth);
    if (workers > 0)
        run_with_workers(read, &own, client, workers);
    else
        take_part(&own, client);
    read->rows_hashed += progress.rows_hashed;
    return progress.tally;
}
