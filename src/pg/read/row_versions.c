/*
 * PostgreSQL never changes a row where it lies: an update writes a new version. So within a table's
 * file, a version's place and the transaction that wrote it identify its contents, and a hash of
 * those for the visible rows identifies a part. It is the same for every query and role, and VACUUM
 * and freezing, which move no row and keep its xmin, leave it as it is.
 *
 * Even that hash need seldom be made again. A note of it holds, by three tests of rising cost:
 *
 * 1. for a snapshot of the same moment, which sees the same transactions as ended;
 * 2. while the map stamp is the same. Any write clears a page's all-visible bit, and setting it
 *    again moves the LSN of the map's page, so the marked pages need not be touched;
 * 3. while the page stamp is the same, since any write moves its page's LSN. This is for after a
 *    VACUUM, which moves the LSN of a map page that covers 255 MB.
 *
 * The stamps show only that the pages have not changed. That two snapshots see them alike follows
 * if every transaction that wrote or deleted a row there had ended for both.
 *
 * All this holds on a standby. Replay moves a page's LSN with every change to its rows, and clears
 * its bit in the same record, which comes before the commit that makes the change visible. It sets
 * a bit only in heap_xlog_visible, which moves the LSN of the map's page, or from an image of that
 * page, which has a new LSN too; and under COPY FREEZE, while the table is locked. Whether a marked
 * page is visible to the standby's snapshots is never asked of the map: there, as in a sequential
 * scan, every row is tested.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/transam.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "lib/qunique.h"
#include "pg/compat.h"
#include "pg/read/row_versions.h"
#include "port/pg_bitutils.h"
#include "storage/predicate.h"
#include "utils/builtins.h"

#define MAP_BYTES (BLCKSZ - MAXALIGN(SizeOfPageHeaderData))
#define PAGES_PER_MAP_BYTE (BITS_PER_BYTE / BITS_PER_HEAPBLOCK)
#define PAGES_PER_MAP_PAGE (MAP_BYTES * PAGES_PER_MAP_BYTE)

StaticAssertDecl(BITS_PER_HEAPBLOCK == 2 && VISIBILITYMAP_ALL_VISIBLE == 1 && MAP_BYTES % 2 == 0,
                 "the layout of the visibility map has changed");

/* Every transaction that can still matter is within 2^31 of any other. */
static uint64 with_epoch(TransactionId xid, uint64 near)
{
    return near + (int32)(xid - (TransactionId)near);
}

/*
 * A snapshot's xmax rises as later transactions end. While it stands still, the running ones below
 * it can only grow fewer. A snapshot leaves out its own, and may list a prepared one twice.
 */
Moment moment_of(Snapshot snapshot)
{
    bool is_replayed = snapshot->takenDuringRecovery;
    size_t count = is_replayed ? (size_t)snapshot->subxcnt : snapshot->xcnt;
    TransactionId *running = palloc((count + 1) * sizeof *running);
    if (count > 0)
        memcpy(running, is_replayed ? snapshot->subxip : snapshot->xip, count * sizeof *running);
    running[count] = GetTopTransactionIdIfAny();
    count += TransactionIdIsValid(running[count]) &&
             TransactionIdPrecedes(running[count], snapshot->xmax);
    qsort(running, count, sizeof *running, xidComparator);
    return (Moment){
        with_epoch(snapshot->xmax, U64FromFullTransactionId(ReadNextFullTransactionId())),
        qunique(running, count, sizeof *running, xidComparator)};
}

bool moment_precedes(Moment a, Moment b)
{
    return a.xmax < b.xmax || (a.xmax == b.xmax && a.running > b.running);
}

TableVersions table_versions_open(const ScannedTable *scanned, Moment now, Digest secret)
{
    Relation table = table_open(scanned->table, AccessShareLock);
    PredicateLockRelation(table, GetActiveSnapshot());
    bool is_large = !RelationUsesLocalBuffers(table) && scanned->pages > (BlockNumber)NBuffers / 4;
    /* Without WAL an LSN stands still, and COPY FREEZE fills a new file's pages under a set bit. */
    bool has_lsns = RelationIsPermanent(table) && !scanned->file_is_own;
    return (TableVersions){table,
                           GetActiveSnapshot(),
                           now,
                           secret,
                           is_large ? GetAccessStrategy(BAS_BULKREAD) : NULL,
                           .has_lsns = has_lsns,
                           scanned->file_is_own};
}

void table_versions_close(TableVersions *versions)
{
    if (BufferIsValid(versions->map))
        ReleaseBuffer(versions->map);
    FreeAccessStrategy(versions->strategy);
    table_close(versions->table, NoLock);
}

/* The all-visible bits of eight pages, from the two bytes that the map has for them. */
static uint8 all_visible_bits(const uint8 *map)
{
    uint32 bits = (map[0] | map[1] << 8) & 0x5555;
    bits = (bits | bits >> 1) & 0x3333;
    bits = (bits | bits >> 2) & 0x0f0f;
    return (uint8)(bits | bits >> 4);
}

/* Reads the bits of the pages from `first` on that one page of the map has, with its LSN. */
static void read_map_page(PartLook *look, BlockNumber first, BlockNumber count)
{
    TableVersions *versions = look->versions;
    visibilitymap_get_status(versions->table, first, &versions->map);
    if (!BufferIsValid(versions->map))
        return;
    LockBuffer(versions->map, BUFFER_LOCK_SHARE);
    Page page = BufferGetPage(versions->map);
    refuse_page_if_snapshot_is_too_old(versions->table, page);
    hasher_add_word(&look->map, BufferGetLSNAtomic(versions->map));
    const uint8 *map =
        (const uint8 *)PageGetContents(page) + first % PAGES_PER_MAP_PAGE / PAGES_PER_MAP_BYTE;
    uint8 *is_marked = look->is_marked + (first - look->pages.first) / BITS_PER_BYTE;
    for (size_t i = 0; i < divide_up(count, BITS_PER_BYTE); i++)
        is_marked[i] = all_visible_bits(map + 2 * i);
    LockBuffer(versions->map, BUFFER_LOCK_UNLOCK);
}

PartLook part_look_begin(TableVersions *versions, PageRun pages)
{
    CHECK_FOR_INTERRUPTS();
    size_t bytes = divide_up(pages.count, BITS_PER_BYTE);
    Hasher start = hasher_start(versions->secret);
    PartLook look = {versions, pages, pages.first, palloc0(bytes),
                     start,    start, start,       .is_settled = versions->has_lsns};
    for (uint64 page = pages.first, end = page + pages.count, next; page < end; page = next) {
        next = Min(round_up(page + 1, PAGES_PER_MAP_PAGE), end);
        read_map_page(&look, page, next - page);
    }
    hasher_add_word(&look.map, pages.count);
    hasher_add_bytes(&look.map, look.is_marked, bytes);
    return look;
}

static bool is_marked(const PartLook *look, BlockNumber page)
{
    BlockNumber bit = page - look->pages.first;
    return look->is_marked[bit / BITS_PER_BYTE] >> bit % BITS_PER_BYTE & 1;
}

static Buffer pin_page(TableVersions *versions, BlockNumber page)
{
    CHECK_FOR_INTERRUPTS();
    versions->pages_visited++;
    return ReadBufferExtended(versions->table, MAIN_FORKNUM, page, RBM_NORMAL, versions->strategy);
}

static void stamp(PartLook *look, BlockNumber page, Buffer buffer)
{
    refuse_page_if_snapshot_is_too_old(look->versions->table, BufferGetPage(buffer));
    XLogRecPtr lsn = PageGetLSN(BufferGetPage(buffer));
    hasher_add_word(&look->lsns, lsn);
    if (!is_marked(look, page))
        hasher_add_word(&look->map, lsn);
}

static void note_transaction(PartLook *look, TransactionId xid)
{
    if (xid == look->last_xid || !TransactionIdIsNormal(xid) || !look->is_settled)
        return;
    look->last_xid = xid;
    look->newest_xid = Max(look->newest_xid, with_epoch(xid, look->versions->now.xmax));
    if (TransactionIdIsCurrentTransactionId(xid) ||
        XidInMVCCSnapshot(xid, look->versions->snapshot))
        look->is_settled = false;
}

static bool is_visible(PartLook *look, HeapTuple row, Buffer buffer)
{
    TableVersions *versions = look->versions;
    HeapTupleHeader header = row->t_data;
    bool visible = HeapTupleSatisfiesVisibility(row, versions->snapshot, buffer);
    if (!HeapTupleHeaderXminFrozen(header) && !HeapTupleHeaderXminInvalid(header))
        note_transaction(look, HeapTupleHeaderGetRawXmin(header));
    if (!(header->t_infomask & HEAP_XMAX_INVALID) && !HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask))
        note_transaction(look, HeapTupleHeaderGetUpdateXid(header));
    if (IsolationIsSerializable())
        HeapCheckForSerializableConflictOut(visible, versions->table, row, buffer,
                                            versions->snapshot);
    return visible;
}

/*
 * A transaction can truncate a file of its own and fill it again, so its rows also differ by their
 * commands. The word for one cannot pass for a row's, whose offset is never 0.
 */
static void hash_page(PartLook *look, BlockNumber number, Buffer buffer)
{
    TableVersions *versions = look->versions;
    Page page = BufferGetPage(buffer);
    bool is_all_visible = PageIsAllVisible(page) && !versions->snapshot->takenDuringRecovery;
    uint64 words[2 * MaxHeapTuplesPerPage + 1];
    size_t count = 0;
    OffsetNumber last = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);
    for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++) {
        ItemId item = PageGetItemId(page, offset);
        if (!ItemIdIsNormal(item))
            continue;
        HeapTupleHeader header = (HeapTupleHeader)PageGetItem(page, item);
        if (!is_all_visible) {
            HeapTupleData row = {ItemIdGetLength(item),
                                 .t_tableOid = RelationGetRelid(versions->table), .t_data = header};
            ItemPointerSet(&row.t_self, number, offset);
            if (!is_visible(look, &row, buffer))
                continue;
        }
        TransactionId xmin = HeapTupleHeaderGetRawXmin(header);
        words[count++] = (uint64)xmin << 32 | offset;
        versions->rows_hashed++;
        if (versions->file_is_own && TransactionIdIsCurrentTransactionId(xmin))
            words[count++] = (uint64)HeapTupleHeaderGetRawCommandId(header) << 32 |
                             (uint64)(header->t_infomask & HEAP_COMBOCID) << 16;
    }
    if (count == 0)
        return;
    words[count++] = number;
    hasher_add_bytes(&look->rows, words, count * sizeof *words);
    look->has_rows = true;
}

void part_look_until(PartLook *look, BlockNumber end)
{
    for (; look->next < end; look->next++) {
        Buffer buffer = pin_page(look->versions, look->next);
        LockBuffer(buffer, BUFFER_LOCK_SHARE);
        hash_page(look, look->next, buffer);
        stamp(look, look->next, buffer);
        UnlockReleaseBuffer(buffer);
    }
}

static bool has_written(void)
{
    return TransactionIdIsValid(GetTopTransactionIdIfAny());
}

void part_look_finish(PartLook *look, PageNote *note)
{
    part_look_until(look, look->pages.first + look->pages.count);
    pfree(look->is_marked);
    *note = (PageNote){
        .part = {note->part.place, look->has_rows ? hasher_finish(look->rows) : (Digest){0}}};
    /* What this transaction has written is not what others of the same moment see. */
    if (look->is_settled || !has_written())
        note->seen_at = look->versions->now;
    if (!look->is_settled)
        return;
    note->newest_xid = look->newest_xid;
    note->map_stamp = hasher_finish(look->map).low;
    note->page_stamp = hasher_finish(look->lsns).low;
}

/*
 * Stamps those of eight pages whose bit is set. They are pinned together, so that their headers
 * come from memory side by side. No lock is needed to compare an LSN: a write that the snapshot
 * sees has moved it long since, and one that is under way can only make the stamp differ.
 */
static void stamp_pages(PartLook *look, BlockNumber first, uint32 bits)
{
    Buffer buffers[BITS_PER_BYTE];
    int count = 0;
    for (uint32 rest = bits; rest; rest &= rest - 1, count++) {
        buffers[count] = pin_page(look->versions, first + pg_rightmost_one_pos32(rest));
        __builtin_prefetch(BufferGetPage(buffers[count]));
    }
    for (int i = 0; i < count; i++, bits &= bits - 1) {
        if (IsolationIsSerializable())
            LockBuffer(buffers[i], BUFFER_LOCK_SHARE);
        stamp(look, first + pg_rightmost_one_pos32(bits), buffers[i]);
        (IsolationIsSerializable() ? UnlockReleaseBuffer : ReleaseBuffer)(buffers[i]);
    }
}

static bool stamps_match(TableVersions *versions, PageRun pages, bool uses_map, PageNote *note)
{
    PartLook look = part_look_begin(versions, pages);
    for (BlockNumber done = 0; done < pages.count; done += BITS_PER_BYTE) {
        uint32 bits = (1U << Min(pages.count - done, BITS_PER_BYTE)) - 1;
        if (uses_map)
            bits &= ~(uint32)look.is_marked[done / BITS_PER_BYTE];
        if (bits)
            stamp_pages(&look, pages.first + done, bits);
    }
    pfree(look.is_marked);
    uint64 map_stamp = hasher_finish(look.map).low;
    if (uses_map ? map_stamp != note->map_stamp : hasher_finish(look.lsns).low != note->page_stamp)
        return false;
    note->map_stamp = map_stamp;
    return true;
}

/*
 * SERIALIZABLE has to meet every writer that missed its predicate lock. Such a one holds its page's
 * lock until it has moved the LSN, but may not yet have cleared the bit, so each page is visited.
 */
bool note_still_holds(TableVersions *versions, PageRun pages, PageNote *note)
{
    Moment now = versions->now;
    bool is_earlier = moment_precedes(now, note->seen_at);
    bool is_same_moment = !is_earlier && !moment_precedes(note->seen_at, now);
    if (is_same_moment && !has_written() && !IsolationIsSerializable())
        return true;
    bool sees_all_ended =
        !is_earlier || note->newest_xid < with_epoch(versions->snapshot->xmin, now.xmax);
    if (!note->page_stamp || !versions->has_lsns || !sees_all_ended)
        return false;
    if (!(!IsolationIsSerializable() && stamps_match(versions, pages, true, note)) &&
        !stamps_match(versions, pages, false, note))
        return false;
    note->seen_at = is_earlier ? note->seen_at : now;
    return true;
}
