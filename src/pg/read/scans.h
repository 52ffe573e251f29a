/* The tables that a plan scans, cut into parts, and whether it can be run a part at a time. */
#pragma once

#include "executor/execdesc.h"

typedef struct PageRun {
    BlockNumber first;
    BlockNumber count;
} PageRun;

/* It holds no pointers, since parallel workers get a copy. */
typedef struct ScannedTable {
    Oid table;
    int scan_id;       /* of its node in the plan */
    BlockNumber pages; /* any added since hold only rows that our snapshot cannot see */
    int coarseness;    /* parts are 2 to this power times their usual size */
    bool file_is_own;  /* this transaction has made it, which only the leader can tell */
    uint32 first_part; /* among those of all the tables */
    uint32 end_part;
} ScannedTable;

/*
 * A leaf is a sequential scan whose rows each give some rows of the result, whatever its other rows
 * are. The result is then that of all the leaves' parts, one after another.
 */
typedef struct Leaf {
    SeqScanState *scan;
    PlanState *top; /* the node that yields its rows of the result */
} Leaf;

typedef struct Scans {
    ScannedTable *tables; /* the leaves' first */
    int table_count;
    Leaf *leaves;
    int leaf_count;
    uint32 parts;
    uint32 leaf_parts; /* the first of those */
    uint64 pages;
    bool are_all_heaps; /* and no rows come from elsewhere */
    bool has_leaves;    /* the result is all theirs, so the executor need not run it */
    bool has_temporary_table;
} Scans;

/* The child whose rows this node handles one at a time, if it has one. */
const Plan *row_source_of(const Plan *plan);

/* The executor has been started. Without `wants_leaves` it finds none. */
Scans scans_of(const QueryDesc *query, bool wants_leaves);

/* For a worker: its own executor's leaves for these tables, or NULL if it has not the same ones. */
Leaf *leaves_of(const QueryDesc *query, const ScannedTable *tables, int count);

/* The table's attribute that the leaf passes on as this column, or 0 if that is computed. */
AttrNumber leaf_attribute(const Leaf *leaf, int column);

/* Whether the result is all the rows of the leaves' tables, with some of their columns. */
bool scans_are_whole(const Scans *scans, int columns);

/* `part` is among those of all the tables. */
PageRun pages_of_part(const ScannedTable *table, uint32 part);
