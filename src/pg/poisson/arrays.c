/* The functions that take a grid as an array. */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "pg/arguments/arguments.h"
#include "pg/job/job.h"
#include "pg/poisson/options.h"
#include "pg/poisson/stored_arrays.h"
#include "pg/sql_function.h"

/* Both arrays of flows, with their bitmaps of NULLs, must fit in one row of under 1 GB. */
#define MAX_FLUX_CELLS 66000000

static const char *const array_names[GRID_ARRAYS] = {"value", "source", "conductivity"};

/* A call, with those of its arrays that it has and that are not NULL. */
typedef struct ArrayCall {
    StoredArray arrays[GRID_ARRAYS];
    ArrayShape shape;
    GridOptions options;
    double max_distance;
} ArrayCall;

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

/* Closes the arrays. */
static RowStream *run_on_arrays(const char *function, AlgorithmId algorithm, ArrayCall *call)
{
    const ArrayShape *shape = &call->shape;
    int last = shape->dimensions - 1;
    ArrayParameters asked = {.options = call->options,
                             .dimensions = shape->dimensions,
                             .width = shape->lengths[last],
                             .height = last > 0 ? shape->lengths[0] : 1,
                             .first_x = shape->lower_bounds[last],
                             .first_y = shape->lower_bounds[0],
                             .max_distance = call->max_distance};
    Feed feed = {write_arrays, call->arrays, .rows = 0};
    for (int i = 0; i < GRID_ARRAYS; i++) {
        asked.layouts[i] = call->arrays[i].layout;
        feed.rows += asked.layouts[i].bitmap_words + asked.layouts[i].elements;
    }
    RowStream *stream = job_run(&(JobRequest){.function = function,
                                              .algorithm = algorithm,
                                              .parameters = BYTES_OF(asked),
                                              .inputs = {{.feed = &feed}},
                                              .work = shape->cells,
                                              .result = NUMBER_COLUMNS(1)});
    for (int i = 0; i < GRID_ARRAYS; i++)
        stored_array_close(&call->arrays[i]);
    return stream;
}

/* False if `value` is NULL. */
static bool read_arrays(const Call *call, bool fills_voids, ArrayCall *read)
{
    NullableDatum given[GRID_ARRAYS];
    for (int i = 0; i < GRID_ARRAYS; i++)
        given[i] = i == ARRAY_VALUE || argument_place(call, array_names[i]) >= 0
                       ? argument(call, array_names[i])
                       : (NullableDatum){.isnull = true};
    *read = (ArrayCall){.options = grid_options_parse(argument(call, "options"), fills_voids,
                                                      !given[ARRAY_SOURCE].isnull, NULL),
                        .max_distance = INFINITY};
    if (given[ARRAY_VALUE].isnull)
        return false;
    read->arrays[ARRAY_VALUE] = open_value(given[ARRAY_VALUE].value);
    read->shape = read->arrays[ARRAY_VALUE].shape;
    for (int i = ARRAY_SOURCE; i < GRID_ARRAYS; i++)
        if (!given[i].isnull)
            read->arrays[i] = open_alike(given[i].value, array_names[i], &read->shape);
    if (read->shape.dimensions == 2)
        require_both_spacings(&read->options, false);
    return true;
}

static ArrayType *solve(const char *function, ArrayCall *call)
{
    if (call->shape.cells == 0)
        return construct_empty_array(FLOAT8OID);
    RowStream *stream = run_on_arrays(function, ALGORITHM_POISSON_ARRAY, call);
    ArrayType *result = array_from_stream(stream, 0, &call->shape);
    client_close(stream->client);
    return result;
}

SQL_FUNCTION(gpu_poisson_array)
{
    Call call = call_of(fcinfo);
    ArrayCall arrays;
    if (!read_arrays(&call, false, &arrays))
        PG_RETURN_NULL();
    PG_RETURN_ARRAYTYPE_P(solve("gpu_poisson_array", &arrays));
}

SQL_FUNCTION(gpu_fill_voids)
{
    Call call = call_of(fcinfo);
    NullableDatum given = argument(&call, "max_distance");
    double max_distance = given.isnull ? 0 : DatumGetFloat8(given.value);
    if (!(max_distance >= 0))
        refuse_argument("max_distance", max_distance,
                        "Give a number of cells from 0 up, or NULL to fill only enclosed voids.");
    ArrayCall arrays;
    if (!read_arrays(&call, true, &arrays))
        PG_RETURN_NULL();
    arrays.max_distance = max_distance;
    PG_RETURN_ARRAYTYPE_P(solve("gpu_fill_voids", &arrays));
}

/* There is one face fewer than there are cells along a subscript, and none if it is missing. */
static ArrayShape shape_of_faces(ArrayShape shape, int subscript)
{
    if (subscript < 0)
        return (ArrayShape){0};
    shape.cells -= shape.cells / shape.lengths[subscript];
    shape.lengths[subscript]--;
    return shape;
}

SQL_FUNCTION(gpu_poisson_flux)
{
    Call call = call_of(fcinfo);
    TupleDesc columns;
    if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE ||
        columns->natts != AXES || TupleDescAttr(columns, GRID_X)->atttypid != FLOAT8ARRAYOID ||
        TupleDescAttr(columns, GRID_Y)->atttypid != FLOAT8ARRAYOID)
        refuse_declaration();
    ArrayCall arrays;
    if (!read_arrays(&call, false, &arrays))
        PG_RETURN_NULL();
    if (arrays.shape.cells > MAX_FLUX_CELLS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("value has %s", spell_shape(&arrays.shape)),
                errhint("Flows can be found for %d cells at once. Pass slices that share a row.",
                        MAX_FLUX_CELLS));
    RowStream *stream = arrays.shape.cells > 0
                            ? run_on_arrays("gpu_poisson_flux", ALGORITHM_POISSON_FLUX, &arrays)
                            : NULL;
    ArrayShape along_x = shape_of_faces(arrays.shape, arrays.shape.dimensions - 1);
    ArrayShape along_y = shape_of_faces(arrays.shape, arrays.shape.dimensions - 2);
    Datum flows[AXES];
    flows[GRID_X] = PointerGetDatum(array_from_stream(stream, 0, &along_x));
    flows[GRID_Y] = PointerGetDatum(array_from_stream(stream, (int64)along_x.cells, &along_y));
    if (stream)
        client_close(stream->client);
    HeapTuple row = heap_form_tuple(BlessTupleDesc(columns), flows, (bool[AXES]){false, false});
    PG_RETURN_DATUM(HeapTupleGetDatum(row));
}

SQL_FUNCTION(gpu_poisson_draw)
{
    Call call = call_of(fcinfo);
    StoredArray value = open_value(argument_required(&call, "value"));
    ArrayCall arrays = {{value}, .shape = value.shape};
    const ArrayShape *shape = &value.shape;
    if (shape->cells == 0)
        PG_RETURN_NULL();
    if (Max(shape->lengths[0], shape->lengths[1]) > MAX_HEAT_MAP_SIDE)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("cannot draw an array of %s", spell_shape(shape)),
                errhint("Draw a slice of it, with at most %d on a side.", MAX_HEAT_MAP_SIDE));
    PG_RETURN_BYTEA_P(
        row_stream_bytea(run_on_arrays("gpu_poisson_draw", ALGORITHM_POISSON_DRAW, &arrays)));
}
