/* Identifies the rows that the active snapshot sees in one part of a table, without reading them.
 */
#pragma once

#include "common/protocol.h"
#include "pg/read/scans.h"
#include "storage/buf.h"

/* When a snapshot was taken. Two of the same moment see the same rows of other transactions. */
typedef struct Moment {
    uint64 xmax;    /* with its epoch */
    uint64 running; /* of the transactions below that */
} Moment;

/* What one look at a part found. All zero is a note that vouches for nothing. */
typedef struct PageNote {
    PartKey part;
    Moment seen_at;
    /* If the transactions of all its rows had ended, the latest of them, and two stamps. Else 0. */
    uint64 newest_xid;
    uint64 map_stamp;  /* of its bits in the visibility map, and the LSNs of the other pages */
    uint64 page_stamp; /* of the LSNs of all its pages */
} PageNote;

typedef struct TableVersions {
    Relation table;
    Snapshot snapshot;
    Moment now;
    Digest secret;
    BufferAccessStrategy strategy;
    Buffer map;
    bool has_lsns;
    bool file_is_own;
    uint64 pages_visited;
    uint64 rows_hashed;
} TableVersions;

Moment moment_of(Snapshot snapshot);
bool moment_precedes(Moment a, Moment b);

/* Takes the predicate lock that a scan of the table would. */
TableVersions table_versions_open(const ScannedTable *table, Moment now, Digest secret);
void table_versions_close(TableVersions *versions);

/* Whether the snapshot sees in these pages the rows that the note names. It may renew the note. */
bool note_still_holds(TableVersions *versions, PageRun pages, PageNote *note);

/* The making of a note, which can keep step with a reading of the same pages. */
typedef struct PartLook {
    TableVersions *versions;
    PageRun pages;
    BlockNumber next;
    uint8 *is_marked; /* a bit for each page that the map calls all-visible */
    Hasher map;
    Hasher lsns;
    Hasher rows;
    bool has_rows;
    bool is_settled;
    TransactionId last_xid;
    uint64 newest_xid;
} PartLook;

PartLook part_look_begin(TableVersions *versions, PageRun pages);
void part_look_until(PartLook *look, BlockNumber end);

/* Looks at the pages that are left, and fills in all of the note but its place. */
void part_look_finish(PartLook *look, PageNote *note);
