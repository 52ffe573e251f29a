/* Shares the parts of a plan's tables out between this backend and parallel workers. */
#pragma once

#include "pg/read/chunk_writer.h"
#include "pg/read/row_versions.h"
#include "storage/dsm.h"
#include "storage/shm_toc.h"

/* What to do with a part. Only those of leaves can be sent. */
enum { SEND_ROWS = 1, MAKE_NOTE = 2 };

typedef struct DirectRead {
    const QueryDesc *query;
    Scans scans;
    const ColumnList *columns;
    int input;         /* its place among the job's */
    bool needs_leader; /* a worker cannot run its expressions, or respell its values */
    int workers;       /* the most that have taken part in a pass */
    uint64 rows_hashed;
} DirectRead;

typedef struct ReadPass {
    const uint8 *actions; /* for each part; or NULL to send all the rows */
    PageNote *notes;      /* for each part, if any is to be made */
    Moment now;           /* for those */
    bool hashes_rows;     /* that it sends */
} ReadPass;

/* Goes through all the parts, or until the job fails. */
ReadTally direct_read_run(DirectRead *read, ReadPass pass, Client *client, Welcome job);

PGDLLEXPORT void irregpu_read_worker_main(dsm_segment *segment, shm_toc *contents);
