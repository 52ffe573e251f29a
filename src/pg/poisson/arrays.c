/*
 * gpu_poisson_array and gpu_poisson_draw. An array may take a gigabyte, so it is sent to the engine
 * as it is stored, and the result is written straight into a new one.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "access/detoast.h"
#include "access/table.h"
#include "access/tableam.h"
#include "pg/arguments/arguments.h"
#include "pg/compat.h"
#include "pg/job/job.h"
#include "pg/poisson/options.h"
#include "pg/sql_function.h"
#include "utils/array.h"
#include "utils/memutils.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/* The result has no NULL, and must fit in one value. */
#define MAX_ARRAY_CELLS ((MaxAllocSize - ARR_OVERHEAD_NONULLS(2)) / sizeof(float8))

static const char *const array_names[GRID_ARRAYS] = {"value", "source", "conductivity"};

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

static StoredArray stored_array_open(Datum datum)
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

static void stored_array_close(StoredArray *array)
{
    if (array->is_copy)
        pfree(array->value);
    *array = (StoredArray){0};
}

/* Adds the words of its layout as rows. */
static void stored_array_write(const StoredArray *array, ChunkWriter *writer)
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

/* An array without NULLs, whose elements are still to be written. */
static ArrayType *array_of_shape(const ArrayShape *shape)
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

static const char *spell_shape(const ArrayShape *shape)
{
    StringInfo text = makeStringInfo();
    for (int i = 0; i < shape->dimensions; i++)
        appendStringInfo(text, "%s%d", i ? " x " : "", shape->lengths[i]);
    return psprintf("%s element%s", shape->cells ? text->data : "no", shape->cells == 1 ? "" : "s");
}

static StoredArray open_value(Datum datum)
{
    StoredArray value = stored_array_open(datum);
    if (value.shape.dimensions > 2)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("value has %d dimensions", value.shape.dimensions),
                errhint("A grid is an array of one or two dimensions."));
    if (value.shape.cells > MAX_ARRAY_CELLS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("value has %s", spell_shape(&value.shape)),
                errhint("An array may have %zu. Pass a larger grid to gpu_poisson, as a table.",
                        MAX_ARRAY_CELLS));
    return value;
}

/* Elements pair up by position, so the lower bounds may differ. */
static StoredArray open_alike(Datum datum, const char *name, const ArrayShape *shape)
{
    StoredArray array = stored_array_open(datum);
    if (memcmp(array.shape.lengths, shape->lengths, sizeof shape->lengths) != 0)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("%s has %s, but value has %s", name, spell_shape(&array.shape),
                       spell_shape(shape)),
                errhint("Pass arrays of the same shape."));
    return array;
}

static void write_arrays(const void *context, ChunkWriter *writer)
{
    const StoredArray *arrays = context;
    for (int i = 0; i < GRID_ARRAYS; i++)
        stored_array_write(&arrays[i], writer);
}

/* Completes the request, and closes the arrays. */
static RowStream *run_on_arrays(JobRequest request, GridOptions options, StoredArray *arrays)
{
    const ArrayShape *shape = &arrays[ARRAY_VALUE].shape;
    int last = shape->dimensions - 1;
    ArrayParameters asked = {.options = options,
                             .dimensions = shape->dimensions,
                             .width = shape->lengths[last],
                             .height = last > 0 ? shape->lengths[0] : 1,
                             .first_x = shape->lower_bounds[last],
                             .first_y = shape->lower_bounds[0]};
    Feed feed = {write_arrays, arrays, .rows = 0};
    for (int i = 0; i < GRID_ARRAYS; i++) {
        asked.layouts[i] = arrays[i].layout;
        feed.rows += arrays[i].layout.bitmap_words + arrays[i].layout.elements;
    }
    request.parameters = BYTES_OF(asked);
    request.inputs[0].feed = &feed;
    request.work = shape->cells;
    request.result = NUMBER_COLUMNS(1);
    RowStream *stream = job_run(&request);
    for (int i = 0; i < GRID_ARRAYS; i++)
        stored_array_close(&arrays[i]);
    return stream;
}

SQL_FUNCTION(gpu_poisson_array)
{
    Call call = call_of(fcinfo);
    NullableDatum given[GRID_ARRAYS];
    for (int i = 0; i < GRID_ARRAYS; i++)
        given[i] = argument(&call, array_names[i]);
    GridOptions options =
        grid_options_parse(argument(&call, "options"), !given[ARRAY_SOURCE].isnull,
                           !given[ARRAY_CONDUCTIVITY].isnull, NULL);
    if (given[ARRAY_VALUE].isnull)
        PG_RETURN_NULL();
    StoredArray arrays[GRID_ARRAYS] = {open_value(given[ARRAY_VALUE].value)};
    ArrayShape shape = arrays[ARRAY_VALUE].shape;
    for (int i = ARRAY_SOURCE; i < GRID_ARRAYS; i++)
        if (!given[i].isnull)
            arrays[i] = open_alike(given[i].value, array_names[i], &shape);
    if (shape.cells == 0)
        PG_RETURN_ARRAYTYPE_P(construct_empty_array(FLOAT8OID));
    if (shape.dimensions == 2)
        require_both_spacings(&options, false);

    JobRequest request = {.function = "gpu_poisson_array", .algorithm = ALGORITHM_POISSON_ARRAY};
    RowStream *stream = run_on_arrays(request, options, arrays);
    ArrayType *result = array_of_shape(&shape);
    row_stream_copy(stream, 0, shape.cells * sizeof(float8), ARR_DATA_PTR(result));
    PG_RETURN_ARRAYTYPE_P(result);
}

SQL_FUNCTION(gpu_poisson_draw)
{
    Call call = call_of(fcinfo);
    StoredArray arrays[GRID_ARRAYS] = {open_value(argument_required(&call, "value"))};
    const ArrayShape *shape = &arrays[ARRAY_VALUE].shape;
    if (shape->cells == 0)
        PG_RETURN_NULL();
    if (Max(shape->lengths[0], shape->lengths[1]) > MAX_HEAT_MAP_SIDE)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("cannot draw an array of %s", spell_shape(shape)),
                errhint("Draw a slice of it, with at most %d on a side.", MAX_HEAT_MAP_SIDE));
    JobRequest request = {.function = "gpu_poisson_draw", .algorithm = ALGORITHM_POISSON_DRAW};
    PG_RETURN_BYTEA_P(row_stream_bytea(run_on_arrays(request, (GridOptions){0}, arrays)));
}
