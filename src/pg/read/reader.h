/*
 * Reads columns of a source into the engine. It plans the SELECT that a user would write, so
 * privileges and row-level security are PostgreSQL's own. If that plan can be run a part of its
 * tables at a time, the pages are read directly and in parallel; otherwise the executor runs it.
 */
#pragma once

#include "executor/execdesc.h"
#include "pg/read/direct_read.h"
#include "pg/read/input_table.h"
#include "pg/read/purity.h"

typedef struct Reader {
    QueryDesc *query;
    const Query *simplified;   /* what was planned */
    Purity purity;             /* of that */
    uint64 catalog_generation; /* from before it was made */
    DirectRead direct;
    int settings_level;
    double expected_rows;
} Reader;

static inline bool is_direct(const Reader *reader)
{
    return reader->direct.scans.has_leaves;
}

/* Raises the error that SELECT would, if the caller may not read these columns. */
Reader reader_open(const InputTable *table, int input);
void reader_close(Reader *reader);

/* A reader changes settings. So one that stays open while other work is done is paused meanwhile.
 */
void reader_pause(const Reader *reader);
void reader_resume(Reader *reader);

/* Sends every row, or until the job fails. */
ReadTally reader_send(Reader *reader, Client *client, Welcome job, bool hashes_rows);

/* Rows that the backend itself reads: all of a small table of arguments, or a sample. */
typedef struct BufferedRows {
    Tuplestorestate *store;
    TupleTableSlot *row;
} BufferedRows;

#define ALL_ROWS 0

BufferedRows reader_take_rows(Reader *reader, uint64 most_rows); /* the next so many */
BufferedRows buffered_rows_read(const InputTable *table, uint64 most_rows);
bool buffered_rows_next(BufferedRows rows); /* after the last row, it starts again */
void buffered_rows_send(BufferedRows rows, ChunkWriter *writer);
void buffered_rows_free(BufferedRows rows);
