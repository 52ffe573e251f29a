/* Turns rows into chunks, and hashes each full one, or hands it to the engine, or both. */
#pragma once

#include "executor/tuptable.h"
#include "pg/connection/client.h"
#include "pg/read/values.h"

typedef struct ReadTally {
    uint64_t rows;
    uint64_t skipped;   /* for a NULL in a required column */
    int inexact_column; /* a bigint or numeric too large for float8; or NO_COLUMN */
    Digest digest;
} ReadTally;

#define NOTHING_READ ((ReadTally){.inexact_column = NO_COLUMN})

ReadTally tally_sum(ReadTally a, ReadTally b);

typedef struct ChunkWriter {
    const ColumnList *columns;
    RowShape shape;
    int input;
    Client *client;
    const Digest *secret;
    void *buffer;
    MemoryContext scratch; /* for text and lists */
    MemoryContext blob_scratch;
    Text *blobs;           /* of the row being added, by column */
    size_t overflow_bytes; /* of those blobs, if they were sent ahead of the row */
    size_t overflow_placed;
    Chunk chunk;
    uint32_t heap_bytes;
    uint32_t slot;
    int unanswered;
    ReadTally tally;
    bool stopped; /* the job has failed, so there is no point in reading on */
} ChunkWriter;

/* Sends nothing without a client, and hashes nothing without a secret. */
ChunkWriter chunk_writer_start(const ColumnList *columns, Client *client, const Digest *secret,
                               int input);

/* The rows that follow belong to this part of the input. Parts may come in any order. */
void chunk_writer_begin_part(ChunkWriter *writer, uint32_t part);

/* `attributes` has the slot's attribute number for each column; all must have been deformed. */
void chunk_writer_add_row(ChunkWriter *writer, const TupleTableSlot *row,
                          const AttrNumber *attributes);

/* Whether the next function may be used: all columns are numbers that need only widening. */
bool chunk_writer_takes_plain_rows(const ChunkWriter *writer);

/* A column whose value lies at the same offset from each of its `rows`. */
typedef struct PlainColumn {
    const char *const *rows;
    int offset;
} PlainColumn;

/* Adds rows of numbers without nulls. */
void chunk_writer_add_plain_rows(ChunkWriter *writer, const PlainColumn *columns, int count);

/* For one column of numbers. Lowers `rows` to what fits, and returns where to write that many. */
Value *chunk_writer_claim(ChunkWriter *writer, size_t *rows);

/* Returns once the engine has taken every row. */
ReadTally chunk_writer_finish(ChunkWriter *writer);
