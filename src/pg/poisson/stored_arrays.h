/* Arrays of float8 on their way to the engine and back. */
#pragma once

#include "pg/job/row_stream.h"
#include "poisson/parameters.h"
#include "utils/array.h"
#include "utils/memutils.h"

/* A result without a NULL must fit in one value. */
#define MAX_ARRAY_CELLS ((MaxAllocSize - ARR_OVERHEAD_NONULLS(2)) / sizeof(float8))

typedef struct ArrayShape {
    int dimensions; /* 0 for an empty array */
    int lengths[MAXDIM];
    int lower_bounds[MAXDIM];
    size_t cells;
} ArrayShape;

typedef struct StoredArray {
    ArrayShape shape;
    ArrayLayout layout;
    struct varlena *value; /* the array itself, or a pointer to it in a TOAST table */
    bool is_copy;
} StoredArray;

StoredArray stored_array_open(Datum datum);
void stored_array_close(StoredArray *array);

/* Adds the words of its layout as rows. */
void stored_array_write(const StoredArray *array, ChunkWriter *writer);

/* Makes an array of a stream's rows from `row` on, in which NaN stands for NULL. */
ArrayType *array_from_stream(RowStream *stream, int64 row, const ArrayShape *shape);
