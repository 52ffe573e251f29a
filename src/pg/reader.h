/*
 * Reads columns of a relation into the engine. It plans the SELECT that a user would write, so
 * privileges and row-level security are PostgreSQL's own. If that plan is nothing but whole scans
 * of heap tables, the pages are read directly and in parallel; otherwise the executor runs it.
 */
#pragma once

#include "executor/execdesc.h"
#include "pg/chunk_writer.h"

typedef struct Reader {
    const ColumnList *columns;
    QueryDesc *query;
    int settings_level;
    double expected_rows;
} Reader;

typedef struct ReadReport {
    uint64_t rows;
    int workers;
    bool direct;
} ReadReport;

/* Raises the error that SELECT would, if the caller may not read these columns. */
Reader reader_open(Relation relation, const ColumnList *columns);

/* Reads every row, or until the job fails, and closes the reader. */
ReadReport reader_run(Reader *reader, ChunkWriter *writer, uint64_t job_id);

/* Locks everything that reading would, and returns the planner's estimate of the rows. */
double reader_lock_and_estimate(Relation relation);
