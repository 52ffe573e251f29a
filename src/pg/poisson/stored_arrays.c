/*
 * An array may take a gigabyte, so it is sent to the engine as it is stored, and the result is
 * written straight into a new one.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "access/detoast.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/toast_compression.h"
#include "common/pg_lzcompress.h"
#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/compat.h"
#include "pg/poisson/stored_arrays.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define CELLS_BETWEEN_CHECKS 65536

/* Touching small pages for the first time would take longer than solving their cells. */
static void *allocate_in_huge_pages(size_t bytes)
{
    char *memory = palloc_extended(bytes, MCXT_ALLOC_HUGE);
    size_t lead = -(uintptr_t)memory % HUGE_PAGE_BYTES;
    if (bytes >= lead + HUGE_PAGE_BYTES)
        madvise(memory + lead, (bytes - lead) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    return memory;
}

static struct varatt_external toast_pointer(const struct varlena *value)
{
    struct varatt_external pointer;
    VARATT_EXTERNAL_GET_POINTER(pointer, value);
    return pointer;
}

/* The table access method writes only the data of its result, so that needs no header. */
static void fetch_slice(const struct varlena *value, size_t offset, size_t bytes, char *to)
{
    struct varatt_external pointer = toast_pointer(value);
    Relation toast = table_open(pointer.va_toastrelid, AccessShareLock);
    table_relation_fetch_toast_slice(toast, pointer.va_valueid,
                                     (int32)VARATT_EXTERNAL_GET_EXTSIZE(pointer), (int32)offset,
                                     (int32)bytes, (struct varlena *)(to - VARHDRSZ));
    table_close(toast, AccessShareLock);
}

/* As detoast_attr does for a pglz value in a TOAST table, but in huge pages. */
static struct varlena *decompress(const struct varlena *value)
{
    size_t stored_bytes = VARATT_EXTERNAL_GET_EXTSIZE(toast_pointer(value));
    char *packed = allocate_in_huge_pages(VARHDRSZ + stored_bytes);
    fetch_slice(value, 0, stored_bytes, packed + VARHDRSZ);
    CHECK_FOR_INTERRUPTS();
    size_t bytes = toast_pointer(value).va_rawsize;
    struct varlena *whole = allocate_in_huge_pages(bytes);
    SET_VARSIZE(whole, bytes);
    if (pglz_decompress(packed + VARHDRSZ_COMPRESSED,
                        (int32)(VARHDRSZ + stored_bytes - VARHDRSZ_COMPRESSED), VARDATA(whole),
                        (int32)(bytes - VARHDRSZ), true) < 0)
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
                errmsg("the compressed data of an array is corrupt"));
    pfree(packed);
    return whole;
}

/* `offset` counts from the start of the ArrayType. */
static void read_bytes(const StoredArray *array, size_t offset, size_t bytes, void *to)
{
    if (VARATT_IS_EXTERNAL_ONDISK(array->value))
        fetch_slice(array->value, offset - VARHDRSZ, bytes, to);
    else
        memcpy(to, (const char *)array->value + offset, bytes);
}

static void read_header(StoredArray *array)
{
    union {
        ArrayType fields;
        char bytes[ARR_OVERHEAD_NONULLS(MAXDIM)];
    } start = {0};
    size_t bytes = toast_raw_datum_size(PointerGetDatum(array->value));
    read_bytes(array, VARHDRSZ, Min(bytes, sizeof start) - VARHDRSZ, start.bytes + VARHDRSZ);
    ArrayType *header = &start.fields;
    if (ARR_ELEMTYPE(header) != FLOAT8OID)
        refuse_declaration();
    ArrayShape *shape = &array->shape;
    shape->cells = ArrayGetNItems(ARR_NDIM(header), ARR_DIMS(header));
    if (shape->cells == 0)
        return;
    shape->dimensions = ARR_NDIM(header);
    memcpy(shape->lengths, ARR_DIMS(header), shape->dimensions * sizeof(int));
    memcpy(shape->lower_bounds, ARR_LBOUND(header), shape->dimensions * sizeof(int));
    size_t data_offset = ARR_DATA_OFFSET(header);
    array->layout.bitmap_words =
        (data_offset - ARR_OVERHEAD_NONULLS(shape->dimensions)) / sizeof(Value);
    array->layout.elements = (bytes - data_offset) / sizeof(Value);
}

StoredArray stored_array_open(Datum datum)
{
    struct varlena *given = (struct varlena *)DatumGetPointer(datum);
    StoredArray array = {.value = given};
    /* An uncompressed array stays in its TOAST table, to be read straight into the chunks. */
    ToastCompressionId compression = toast_get_compression_id(given);
    if (VARATT_IS_EXTERNAL_ONDISK(given) && compression == TOAST_PGLZ_COMPRESSION_ID)
        array.value = decompress(given);
    else if (!VARATT_IS_EXTERNAL_ONDISK(given) || compression != TOAST_INVALID_COMPRESSION_ID)
        array.value = pg_detoast_datum(given);
    array.is_copy = array.value != given;
    read_header(&array);
    return array;
}

void stored_array_close(StoredArray *array)
{
    if (array->is_copy)
        pfree(array->value);
    *array = (StoredArray){0};
}

void stored_array_write(const StoredArray *array, ChunkWriter *writer)
{
    size_t offset = ARR_OVERHEAD_NONULLS(array->shape.dimensions);
    size_t left = (size_t)array->layout.bitmap_words + array->layout.elements;
    while (left > 0 && !writer->stopped) {
        CHECK_FOR_INTERRUPTS();
        size_t words = left;
        Value *slot = chunk_writer_claim(writer, &words);
        read_bytes(array, offset, words * sizeof *slot, slot);
        offset += words * sizeof *slot;
        left -= words;
    }
}

/* Its elements are still to be written, and its bitmap, if it has one, shows only NULLs. */
static ArrayType *array_of_shape(const ArrayShape *shape, size_t nulls)
{
    size_t header = nulls > 0 ? ARR_OVERHEAD_WITHNULLS(shape->dimensions, shape->cells)
                              : ARR_OVERHEAD_NONULLS(shape->dimensions);
    size_t bytes = header + (shape->cells - nulls) * sizeof(float8);
    if (!AllocSizeIsValid(bytes))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a result of %zu elements with %zu NULLs is too large for an array",
                       shape->cells, nulls),
                errhint("Pass a slice of the grid."));
    ArrayType *array = memset(allocate_in_huge_pages(bytes), 0, header);
    SET_VARSIZE(array, bytes);
    array->ndim = shape->dimensions;
    array->dataoffset = nulls > 0 ? (int32)header : 0;
    array->elemtype = FLOAT8OID;
    memcpy(ARR_DIMS(array), shape->lengths, shape->dimensions * sizeof(int));
    memcpy(ARR_LBOUND(array), shape->lower_bounds, shape->dimensions * sizeof(int));
    return array;
}

static ArrayType *array_with_nulls(const float8 *cells, const ArrayShape *shape, size_t nulls)
{
    ArrayType *array = array_of_shape(shape, nulls);
    bits8 *bitmap = ARR_NULLBITMAP(array);
    float8 *element = (float8 *)ARR_DATA_PTR(array);
    for (size_t cell = 0; cell < shape->cells; cell++) {
        if (cell % CELLS_BETWEEN_CHECKS == 0)
            CHECK_FOR_INTERRUPTS();
        if (!isnan(cells[cell])) {
            bitmap[cell / BITS_PER_BYTE] |= 1 << cell % BITS_PER_BYTE;
            *element++ = cells[cell];
        }
    }
    return array;
}

/* Most results have no NULL, so they are counted on the way, and only then squeezed out. */
ArrayType *array_from_stream(RowStream *stream, int64 row, const ArrayShape *shape)
{
    if (shape->cells == 0)
        return construct_empty_array(FLOAT8OID);
    ArrayType *dense = array_of_shape(shape, 0);
    float8 *cells = (float8 *)ARR_DATA_PTR(dense);
    size_t nulls = 0;
    for (size_t done = 0; done < shape->cells;) {
        client_check(row_stream_seek(stream, row + (int64)done));
        uint64_t place = row + done - stream->batch.first_row;
        const Value *values = chunk_value(&stream->batch, 0, place);
        size_t count = Min(shape->cells - done, stream->batch.rows - place);
        for (size_t i = 0; i < count; i++) {
            cells[done + i] = values[i].real;
            nulls += isnan(values[i].real) != 0;
        }
        done += count;
    }
    if (nulls == 0)
        return dense;
    ArrayType *array = array_with_nulls(cells, shape, nulls);
    pfree(dense);
    return array;
}
