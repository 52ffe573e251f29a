/* Shares the pages of plain heap tables out between this backend and parallel workers. */
#pragma once

#include "nodes/plannodes.h"
#include "pg/chunk_writer.h"
#include "storage/dsm.h"
#include "storage/shm_toc.h"

typedef struct DirectRead DirectRead;

/* Returns NULL unless the plan only scans whole heap tables and passes on their columns. */
DirectRead *direct_read_plan(const PlannedStmt *plan, const ColumnList *columns);

/* Returns how many workers took part, and the rows that they sent. */
int direct_read_run(DirectRead *read, ChunkWriter *writer, uint64_t job_id, uint64_t *worker_rows);

PGDLLEXPORT void irregpu_read_worker_main(dsm_segment *segment, shm_toc *contents);
