#include "postgres.h"

#include <sys/mman.h>

#include "access/detoast.h"
#include "access/table.h"
#include "access/tableam.h"
#include "pg/arguments/arguments.h"
#include "pg/compat.h"
#include "pg/poisson/stored_array.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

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
    if (!VARATT_IS_EXTERNAL_ONDISK(given) || VARATT_EXTERNAL_IS_COMPRESSED(toast_pointer(given)))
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

ArrayType *array_of_shape(const ArrayShape *shape)
{
    size_t bytes = ARR_OVERHEAD_NONULLS(shape->dimensions) + shape->cells * sizeof(float8);
    ArrayType *array = allocate_in_huge_pages(bytes);
    SET_VARSIZE(array, bytes);
    array->ndim = shape->dimensions;
    array->dataoffset = 0;
    array->elemtype = FLOAT8OID;
    memcpy(ARR_DIMS(array), shape->lengths, shape->dimensions * sizeof(int));
    memcpy(ARR_LBOUND(array), shape->lower_bounds, shape->dimensions * sizeof(int));
    return array;
}
