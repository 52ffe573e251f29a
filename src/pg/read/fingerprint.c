/*
 * The fingerprint: a hash that tells whether tables hold the same rows as before, mostly without
 * reading them. It lets a call reuse a resident input with no trigger on the table, and without
 * ever seeing stale rows.
 *
 * A page that the visibility map marks all-visible looks the same to every snapshot. Any write
 * clears its bit, and setting the bit again moves the LSN of the map's page. So a map page's bits
 * and LSN, read together after the snapshot is taken, identify the contents of all the pages that
 * it marks. The visible rows of every other page are read and hashed, as are all rows where the map
 * cannot be relied on.
 *
 * The hash also covers what can change rows without a write to their pages: the table's file, its
 * length, and the defaults of columns that were added later. The same rows may get a new
 * fingerprint, as after VACUUM, which only costs a rebuild.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "pg/compat.h"
#include "pg/read/fingerprint.h"
#include "storage/bufmgr.h"
#include "utils/datum.h"

#define MAP_BYTES (BLCKSZ - MAXALIGN(SizeOfPageHeaderData))
#define PAGES_PER_MAP_BYTE (BITS_PER_BYTE / BITS_PER_HEAPBLOCK)
#define PAGES_PER_MAP_PAGE (MAP_BYTES * PAGES_PER_MAP_BYTE)

StaticAssertDecl(BITS_PER_HEAPBLOCK == 2 && VISIBILITYMAP_ALL_VISIBLE == 1 && MAP_BYTES % 2 == 0,
                 "the layout of the visibility map has changed");

static bool map_is_reliable(Relation table)
{
    /*
     * Without WAL the LSN stands still. COPY FREEZE fills a new file's pages under a set bit. A
     * standby's map does not follow its snapshots, and SERIALIZABLE has to see what it reads.
     */
    return RelationIsPermanent(table) && !file_is_from_this_transaction(table) &&
           !RecoveryInProgress() && !IsolationIsSerializable();
}

/* The all-visible bits of eight pages, from the two bytes that the map has for them. */
static uint8 all_visible_bits(const uint8 *map)
{
    uint32 bits = (map[0] | map[1] << 8) & 0x5555;
    bits = (bits | bits >> 1) & 0x3333;
    bits = (bits | bits >> 2) & 0x0f0f;
    return (uint8)(bits | bits >> 4);
}

/* Clears the bit in `to_read` of each page from `first` on that this map page marks all-visible. */
static void read_map_page(Relation table, BlockNumber first, size_t bytes, uint8 *to_read,
                          Hasher *hasher)
{
    Buffer buffer = InvalidBuffer;
    visibilitymap_get_status(table, first, &buffer);
    XLogRecPtr lsn = InvalidXLogRecPtr;
    if (BufferIsValid(buffer)) {
        LockBuffer(buffer, BUFFER_LOCK_SHARE);
        refuse_page_if_snapshot_is_too_old(table, BufferGetPage(buffer));
        lsn = BufferGetLSNAtomic(buffer);
        const uint8 *map = (const uint8 *)PageGetContents(BufferGetPage(buffer));
        for (size_t i = 0; i < bytes; i++)
            to_read[i] &= ~all_visible_bits(map + 2 * i);
        UnlockReleaseBuffer(buffer);
    }
    hasher_add_word(hasher, lsn);
    hasher_add_bytes(hasher, to_read, bytes);
}

/* Rows from before an ADD COLUMN take their value from the catalog, not from their page. */
static void hash_column(Relation table, AttrNumber attribute, Hasher *hasher)
{
    Form_pg_attribute definition = TupleDescAttr(RelationGetDescr(table), attribute - 1);
    bool is_null;
    Datum missing = getmissingattr(RelationGetDescr(table), attribute, &is_null);
    hasher_add_word(hasher, attribute);
    hasher_add_word(hasher, is_null);
    if (!is_null && definition->attbyval)
        hasher_add_word(hasher, missing);
    else if (!is_null)
        hasher_add_bytes(hasher, DatumGetPointer(missing),
                         datumGetSize(missing, false, definition->attlen));
}

/* Returns whether any of its pages has to be read. */
static bool hash_leaf(const Leaf *leaf, int columns, uint8 *to_read, Hasher *hasher)
{
    Relation table = table_open(leaf->table, NoLock);
    bool uses_map = map_is_reliable(table);
    hasher_add_word(hasher, leaf->table);
    hasher_add_word(hasher, table->rd_rel->relfilenode);
    hasher_add_word(hasher, leaf->pages);
    hasher_add_word(hasher, uses_map);
    for (int i = 0; i < columns; i++)
        hash_column(table, leaf->attributes[i], hasher);

    size_t bytes = divide_up(leaf->pages, BITS_PER_BYTE);
    memset(to_read, 0xff, bytes);
    if (leaf->pages % BITS_PER_BYTE)
        to_read[bytes - 1] = (1 << leaf->pages % BITS_PER_BYTE) - 1;
    for (uint64 first = 0; uses_map && first < leaf->pages; first += PAGES_PER_MAP_PAGE) {
        CHECK_FOR_INTERRUPTS();
        size_t offset = first / BITS_PER_BYTE;
        read_map_page(table, first, Min(MAP_BYTES / 2, bytes - offset), to_read + offset, hasher);
    }
    table_close(table, NoLock);

    uint8 any = 0;
    for (size_t i = 0; i < bytes; i++)
        any |= to_read[i];
    /* Without the map even an empty table is scanned, to take its predicate lock. */
    return any || !uses_map;
}

uint64_t fingerprint_tables(DirectRead *read, Digest secret, Hasher *hasher)
{
    uint8 *to_read = palloc0((size_t)read->parts * BITMAP_BYTES_PER_PART);
    bool must_read = false;
    hasher_add_word(hasher, read->leaf_count);
    for (const Leaf *leaf = read->leaves; leaf < read->leaves + read->leaf_count; leaf++)
        must_read |= hash_leaf(leaf, read->columns->count,
                               to_read + (size_t)leaf->first_part * BITMAP_BYTES_PER_PART, hasher);
    ReadTally rows = must_read ? direct_read_hash(read, secret, to_read) : (ReadTally){0};
    hasher_add_bytes(hasher, &rows.digest, sizeof rows.digest);
    pfree(to_read);
    return rows.rows;
}
