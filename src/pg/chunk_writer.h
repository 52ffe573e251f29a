/* Turns rows into chunks in the shared buffer, and hands each full one to the engine. */
#pragma once

#include "executor/tuptable.h"
#include "pg/client.h"
#include "pg/columns.h"
#include "pg/progress.h"

typedef struct ChunkWriter {
    Client *client;
    const ColumnList *columns;
    ProgressNotices *notices; /* NULL in a parallel worker */
    Chunk chunk;
    uint32_t slot;
    int unanswered;
    uint64_t rows_sent;
    bool stopped; /* the job has failed, so there is no point in reading on */
} ChunkWriter;

ChunkWriter chunk_writer_start(Client *client, const ColumnList *columns, ProgressNotices *notices);

/* The rows that follow belong to this part of the input. Parts may come in any order. */
void chunk_writer_begin_part(ChunkWriter *writer, uint32_t part);

/* `attributes` has the slot's attribute number for each column; all must have been deformed. */
void chunk_writer_add_row(ChunkWriter *writer, const TupleTableSlot *row,
                          const AttrNumber *attributes);

/* Adds rows without nulls, whose columns lie at the same `offsets` from each of `rows`. */
void chunk_writer_add_plain_rows(ChunkWriter *writer, const char *const *rows, int count,
                                 const int *offsets);

/* Returns once the engine has taken every row. */
void chunk_writer_finish(ChunkWriter *writer);
