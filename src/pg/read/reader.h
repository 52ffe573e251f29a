/*
 * Reads columns of a source into the engine. It plans the SELECT that a user would write, so
 * privileges and row-level security are PostgreSQL's own. If that plan is nothing but whole scans
 * of heap tables, the pages are read directly and in parallel; otherwise the executor runs it.
 */
#pragma once

#include "executor/execdesc.h"
#include "pg/read/direct_read.h"
#include "pg/read/input_table.h"

typedef struct Reader {
    const ColumnList *columns;
    int input; /* its place among the job's */
    QueryDesc *query;
    DirectRead *direct; /* NULL if the executor has to run */
    int settings_level;
    double expected_rows;
} Reader;

/* Raises the error that SELECT would, if the caller may not read these columns. */
Reader reader_open(const InputTable *table, int input);
void reader_close(Reader *reader);

/* Sends every row, or until the job fails. With a secret it also hashes them. */
ReadTally reader_run_executor(Reader *reader, Client *client, const Digest *secret);

/* Rows that the backend itself reads: all of a small table of arguments, or a sample. */
typedef struct BufferedRows {
    Tuplestorestate *store;
    TupleTableSlot *row;
} BufferedRows;

#define ALL_ROWS 0

BufferedRows buffered_rows_read(const InputTable *table, uint64 most_rows);
bool buffered_rows_next(BufferedRows rows); /* after the last row, it starts again */
void buffered_rows_free(BufferedRows rows);
