/* A run of rows stored by column: the one form in which data enters and leaves the engine. */
#pragma once

#include "common/portable.h"

/* As many as a SELECT can have. */
#define MAX_COLUMNS 1664
#define NO_COLUMN (-1)

/* An array of numbers, with NaN for a NULL element. Its items follow it. */
typedef struct NumberList {
    uint64_t count;
} NumberList;

PORTABLE double *list_items(NumberList *list)
{
    return (double *)(list + 1);
}

/* Those of a list of keys, which are integers and never NULL. */
PORTABLE int64_t *list_keys(NumberList *list)
{
    return (int64_t *)(list + 1);
}

/* Bytes of any kind and length, such as a document or an image. They follow it. */
typedef struct Blob {
    uint32_t length;
} Blob;

PORTABLE const char *blob_bytes(const Blob *blob)
{
    return (const char *)(blob + 1);
}

/* What a blob takes, padded for the next one. */
PORTABLE size_t blob_size(size_t length)
{
    return sizeof(Blob) + round_up(length, sizeof(Blob));
}

typedef union Value {
    int64_t integer;
    double real;
    const char *text;
    NumberList *list;
    const Blob *blob;
} Value;

typedef struct Chunk {
    Value *values;
    uint8_t *nulls;     /* laid out like values; NULL if no value is null */
    uint64_t stride;    /* cells from one column to the next */
    uint64_t position;  /* orders the chunks of an input as their rows lie in the table */
    uint64_t first_row; /* how many rows come before this chunk */
    uint32_t rows;
} Chunk;

PORTABLE uint32_t chunk_part(const Chunk *chunk)
{
    return (uint32_t)(chunk->position >> 32);
}

PORTABLE Value *chunk_value(const Chunk *chunk, int column, uint64_t row)
{
    return &chunk->values[column * chunk->stride + row];
}

PORTABLE uint8_t *chunk_null(const Chunk *chunk, int column, uint64_t row)
{
    return &chunk->nulls[column * chunk->stride + row];
}

PORTABLE bool chunk_is_null(const Chunk *chunk, int column, uint64_t row)
{
    return chunk->nulls && *chunk_null(chunk, column, row);
}

PORTABLE void chunk_put(const Chunk *chunk, int column, uint64_t row, Value value, bool is_null)
{
    *chunk_value(chunk, column, row) = value;
    *chunk_null(chunk, column, row) = is_null;
}

PORTABLE void chunk_put_integer(const Chunk *chunk, int column, uint64_t row, int64_t number)
{
    chunk_value(chunk, column, row)->integer = number;
    *chunk_null(chunk, column, row) = false;
}

PORTABLE void chunk_put_real(const Chunk *chunk, int column, uint64_t row, double number)
{
    chunk_value(chunk, column, row)->real = number;
    *chunk_null(chunk, column, row) = false;
}

PORTABLE size_t chunk_bytes(uint64_t rows, int columns, bool with_nulls)
{
    return rows * columns * (sizeof(Value) + with_nulls);
}

/* An empty chunk over chunk_bytes() of memory. */
PORTABLE Chunk chunk_over(void *memory, uint64_t capacity, int columns, bool with_nulls)
{
    Value *values = (Value *)memory;
    uint8_t *nulls = with_nulls ? (uint8_t *)(values + capacity * columns) : NULL;
    Chunk chunk = {values, nulls, capacity, 0, 0, 0};
    return chunk;
}
