/* Shares the pages of plain heap tables out between this backend and parallel workers. */
#pragma once

#include "nodes/plannodes.h"
#include "pg/read/chunk_writer.h"
#include "storage/dsm.h"
#include "storage/shm_toc.h"

#define PAGES_PER_PART 256
#define BITMAP_BYTES_PER_PART (PAGES_PER_PART / BITS_PER_BYTE)

/* A heap table that is scanned: the input itself, or one of its partitions or children. */
typedef struct Leaf {
    Oid table;
    BlockNumber pages; /* any added since hold only rows that our snapshot cannot see */
    uint32 first_part;
    uint32 end_part;
    AttrNumber attributes[MAX_COLUMNS];
} Leaf;

typedef struct DirectRead {
    const ColumnList *columns;
    int input; /* its place among the job's */
    Leaf *leaves;
    int leaf_count;
    uint64 pages;
    uint64 toast_pages; /* counted only if blobs are read */
    uint32 parts;
    bool has_temporary_table;
    int workers; /* the most that have taken part in a scan */
} DirectRead;

/* Returns NULL unless the plan only scans whole heap tables and passes on their columns. */
DirectRead *direct_read_plan(const PlannedStmt *plan, const ColumnList *columns);

/* Sends every row, or until the job fails. */
ReadTally direct_read_send(DirectRead *read, Client *client, Welcome job);

/* Hashes the rows of the pages whose bit is set. Each leaf's bits start with its first part. */
ReadTally direct_read_hash(DirectRead *read, Digest secret, const uint8 *bitmap);

PGDLLEXPORT void irregpu_read_worker_main(dsm_segment *segment, shm_toc *contents);
