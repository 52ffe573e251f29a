/* gpu_poisson_array and gpu_poisson_draw. */
#include "postgres.h"

#include "pg/arguments/arguments.h"
#include "pg/job/job.h"
#include "pg/poisson/options.h"
#include "pg/poisson/stored_array.h"
#include "utils/memutils.h"

/* The result has no NULL, and must fit in one value. */
#define MAX_ARRAY_CELLS ((MaxAllocSize - ARR_OVERHEAD_NONULLS(2)) / sizeof(float8))

static const char *const array_names[GRID_ARRAYS] = {"value", "source", "conductivity"};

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
    Feed feed = {write_arrays, arrays, 0};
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

PG_FUNCTION_INFO_V1(gpu_poisson_array);
Datum gpu_poisson_array(PG_FUNCTION_ARGS)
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

PG_FUNCTION_INFO_V1(gpu_poisson_draw);
Datum gpu_poisson_draw(PG_FUNCTION_ARGS)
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
