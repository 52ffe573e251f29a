/*
 * The fingerprint tells whether tables hold the same rows as before, and where they do not, mostly
 * without reading them. It lets a call reuse a resident input with no trigger on the table, and
 * without ever seeing stale rows.
 *
 * row_versions.c makes a note of each part, and says when one still holds. The engine keeps the
 * notes between calls, for all backends. Each note vouches for itself, so it does no harm if
 * backends overwrite each other's, or keep copies. With its own copy, a backend knows the key of an
 * unchanged input before it has spoken to the engine.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "pg/read/fingerprint.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

/* After visiting so many pages, it pays to tell others that the notes hold at this moment. */
#define PAGES_WORTH_SAVING 256

/* A transaction's id comes again after 2^32, so keys are made to differ well before that. */
#define XIDS_PER_ERA ((uint64)1 << 30)

#define MAX_OWN_NOTES 8
#define MAX_OWN_PARTS 8192 /* they cover 16 GB, in 512 kB */

typedef struct OwnNotes {
    Digest tables;
    uint32 parts;
    PageNote *notes;
} OwnNotes;

static OwnNotes own_notes[MAX_OWN_NOTES]; /* the most recently kept first */

Fingerprint fingerprint_start(DirectRead *read, Digest secret)
{
    const Scans *scans = &read->scans;
    Fingerprint fingerprint = {read, secret, moment_of(GetActiveSnapshot()),
                               .notes = palloc0(scans->parts * sizeof(PageNote)),
                               .actions = memset(palloc(scans->parts), MAKE_NOTE, scans->parts)};
    Hasher hasher = hasher_start(secret);
    hasher_add_word(&hasher, MyDatabaseId);
    hasher_add_word(&hasher, fingerprint.now.xmax / XIDS_PER_ERA);
    /* A standby's snapshots count subtransactions among the running, so their moments differ. */
    hasher_add_word(&hasher, GetActiveSnapshot()->takenDuringRecovery);
    for (int i = 0; i < scans->table_count; i++) {
        const ScannedTable *scanned = &scans->tables[i];
        Relation table = table_open(scanned->table, NoLock);
        hasher_add_word(&hasher, (uint64)scanned->table << 32 | scanned->coarseness);
        hasher_add_word(&hasher, table->rd_rel->relfilenode);
        table_close(table, NoLock);
        for (uint32 part = scanned->first_part; part < scanned->end_part; part++)
            fingerprint.notes[part].part.place = (uint64)i << 32 | (part - scanned->first_part);
    }
    fingerprint.tables = hasher_finish(hasher);
    return fingerprint;
}

static void check_part(Fingerprint *fingerprint, TableVersions *versions, PageRun pages,
                       uint32 part, const PageNote *old)
{
    PageNote *note = &fingerprint->notes[part];
    *note = *old;
    if (note_still_holds(versions, pages, note)) {
        fingerprint->actions[part] = 0;
        fingerprint->is_worth_keeping |= note->map_stamp != old->map_stamp;
    } else if (moment_precedes(fingerprint->now, old->seen_at)) {
        if (!fingerprint->newer)
            fingerprint->newer = palloc0(fingerprint->read->scans.parts * sizeof(PageNote));
        fingerprint->newer[part] = *old;
    }
}

/* With `wants_all`, it returns false as soon as a note fails, or the check is one to be shared. */
static bool check_notes(Fingerprint *fingerprint, const PageNote *notes, size_t count,
                        bool wants_all)
{
    const Scans *scans = &fingerprint->read->scans;
    const PageNote *old = notes;
    uint64 pages_visited = 0;
    bool goes_on = true;
    for (const ScannedTable *table = scans->tables;
         goes_on && table < scans->tables + scans->table_count; table++) {
        TableVersions versions = table_versions_open(table, fingerprint->now, fingerprint->secret);
        for (uint32 part = table->first_part; goes_on && part < table->end_part; part++) {
            uint64 place = fingerprint->notes[part].part.place;
            while (old < notes + count && old->part.place < place)
                old++;
            if (old < notes + count && old->part.place == place)
                check_part(fingerprint, &versions, pages_of_part(table, part), part, old);
            goes_on = !wants_all || (!fingerprint->actions[part] &&
                                     pages_visited + versions.pages_visited < PAGES_WORTH_SAVING);
        }
        pages_visited += versions.pages_visited;
        table_versions_close(&versions);
    }
    fingerprint->is_worth_keeping |= pages_visited >= PAGES_WORTH_SAVING;
    return goes_on;
}

void fingerprint_check(Fingerprint *fingerprint, const PageNote *notes, size_t count)
{
    check_notes(fingerprint, notes, count, false);
}

/* Those of these tables, or else the oldest. */
static OwnNotes *place_of_own(Digest tables)
{
    OwnNotes *own = own_notes;
    while (own < own_notes + MAX_OWN_NOTES - 1 && !digests_equal(own->tables, tables))
        own++;
    return own;
}

bool fingerprint_check_own(Fingerprint *fingerprint)
{
    const OwnNotes *own = place_of_own(fingerprint->tables);
    return own->notes && digests_equal(own->tables, fingerprint->tables) &&
           check_notes(fingerprint, own->notes, own->parts, true);
}

ReadTally fingerprint_complete(Fingerprint *fingerprint, Client *client, Welcome job)
{
    const Scans *scans = &fingerprint->read->scans;
    for (uint32 part = 0; part < scans->parts; part++) {
        fingerprint->is_worth_keeping |= fingerprint->actions[part] != 0;
        fingerprint->actions[part] |= client && part < scans->leaf_parts ? SEND_ROWS : 0;
    }
    return direct_read_run(
        fingerprint->read,
        (ReadPass){fingerprint->actions, fingerprint->notes, .now = fingerprint->now}, client, job);
}

size_t fingerprint_write_notes(const Fingerprint *fingerprint, PageNote *to)
{
    uint32 parts = fingerprint->read->scans.parts;
    for (uint32 part = 0; part < parts; part++) {
        bool is_outdated = fingerprint->newer && fingerprint->newer[part].seen_at.xmax > 0;
        to[part] = is_outdated ? fingerprint->newer[part] : fingerprint->notes[part];
    }
    return parts * sizeof *to;
}

void fingerprint_keep_own(const Fingerprint *fingerprint)
{
    uint32 parts = fingerprint->read->scans.parts;
    if (parts > MAX_OWN_PARTS)
        return;
    OwnNotes *old = place_of_own(fingerprint->tables);
    OwnNotes own = {fingerprint->tables, parts, old->notes};
    if (!old->notes || old->parts != parts)
        own.notes = MemoryContextAlloc(TopMemoryContext, parts * sizeof(PageNote));
    if (old->notes && old->notes != own.notes)
        pfree(old->notes);
    fingerprint_write_notes(fingerprint, own.notes);
    memmove(own_notes + 1, own_notes, (old - own_notes) * sizeof own);
    own_notes[0] = own;
}
