/* Reads and makes arrays of float8 without a needless copy, since they may take a gigabyte. */
#pragma once

#include "pg/read/chunk_writer.h"
#include "poisson/parameters.h"
#include "utils/array.h"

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

/* An array without NULLs, whose elements are still to be written. */
ArrayType *array_of_shape(const ArrayShape *shape);
