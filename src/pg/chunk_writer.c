#include "postgres.h"

#include <math.h>

#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "pg/chunk_writer.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

static void open_chunk(ChunkWriter *writer, uint64_t position)
{
    writer->chunk = slot_chunk(writer->client->buffer, writer->slot, writer->columns->count, false);
    writer->chunk.position = position;
}

ChunkWriter chunk_writer_start(Client *client, const ColumnList *columns, ProgressNotices *notices)
{
    ChunkWriter writer = {.client = client, .columns = columns, .notices = notices};
    open_chunk(&writer, 0);
    return writer;
}

static void await_answers(ChunkWriter *writer, int still_unanswered)
{
    for (; writer->unanswered > still_unanswered; writer->unanswered--) {
        Message reply;
        client_receive(writer->client, &reply);
        client_expect(&reply, MESSAGE_TAKEN);
        writer->stopped |= reply.progress.stopped;
        if (writer->notices)
            progress_notice(writer->notices, reply.progress);
    }
}

static void send_chunk(ChunkWriter *writer)
{
    const Chunk *chunk = &writer->chunk;
    if (chunk->rows == 0)
        return;
    Message message = message_make(MESSAGE_CHUNK);
    message.chunk = (ChunkNote){writer->slot, chunk->rows, chunk->position, chunk->nulls != NULL};
    client_send(writer->client, &message);
    writer->rows_sent += chunk->rows;
    writer->unanswered++;
    writer->slot = (writer->slot + 1) % SLOT_COUNT;
    await_answers(writer, SLOT_COUNT - 1);
    open_chunk(writer, chunk->position + 1);
}

void chunk_writer_begin_part(ChunkWriter *writer, uint32_t part)
{
    send_chunk(writer);
    writer->chunk.position = (uint64_t)part << 32;
}

void chunk_writer_finish(ChunkWriter *writer)
{
    send_chunk(writer);
    await_answers(writer, 0);
}

static void make_room(ChunkWriter *writer, int rows)
{
    if (writer->chunk.rows + rows > writer->chunk.stride)
        send_chunk(writer);
}

static void refuse_integer(const Column *column, Datum datum)
{
    Oid output;
    bool is_varlena;
    getTypeOutputInfo(column->type, &output, &is_varlena);
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("column \"%s\" holds %.40s, which is not a 64-bit integer",
                   NameStr(column->name), OidOutputFunctionCall(output, datum)),
            errhint("Ids must be whole numbers in the range of bigint."));
}

static Value from_integer(const Column *column, int64 integer)
{
    return column->kind == COLUMN_INTEGER ? (Value){.integer = integer}
                                          : (Value){.real = (double)integer};
}

static Value from_real(const Column *column, double real, Datum datum)
{
    if (column->kind == COLUMN_REAL)
        return (Value){.real = real};
    if (real != rint(real) || !FLOAT8_FITS_IN_INT64(real))
        refuse_integer(column, datum);
    return (Value){.integer = (int64)real};
}

static int compare_numeric(Datum number, int64 integer)
{
    return DatumGetInt32(
        DirectFunctionCall2(numeric_cmp, number, NumericGetDatum(int64_to_numeric(integer))));
}

static Value from_numeric(const Column *column, Datum datum)
{
    if (column->kind == COLUMN_REAL)
        return (Value){.real = DatumGetFloat8(DirectFunctionCall1(numeric_float8, datum))};
    Datum number = NumericGetDatum(DatumGetNumeric(datum));
    /* NaN sorts above every number. */
    if (compare_numeric(number, PG_INT64_MIN) < 0 || compare_numeric(number, PG_INT64_MAX) > 0)
        refuse_integer(column, number);
    int64 integer = DatumGetInt64(DirectFunctionCall1(numeric_int8, number));
    if (compare_numeric(number, integer) != 0)
        refuse_integer(column, number);
    return (Value){.integer = integer};
}

static inline Value convert(const Column *column, Oid type, Datum datum)
{
    switch (type) {
    case INT2OID:
        return from_integer(column, DatumGetInt16(datum));
    case INT4OID:
        return from_integer(column, DatumGetInt32(datum));
    case INT8OID:
        return from_integer(column, DatumGetInt64(datum));
    case FLOAT4OID:
        return from_real(column, DatumGetFloat4(datum), datum);
    case FLOAT8OID:
        return from_real(column, DatumGetFloat8(datum), datum);
    default:
        return from_numeric(column, datum);
    }
}

/* Most chunks have no null, and so never clear or send their null flags. */
static void set_null(ChunkWriter *writer, int column)
{
    Chunk *chunk = &writer->chunk;
    int columns = writer->columns->count;
    if (!chunk->nulls) {
        chunk->nulls = slot_chunk(writer->client->buffer, writer->slot, columns, true).nulls;
        memset(chunk->nulls, false, chunk->stride * columns);
    }
    *chunk_null(chunk, column, chunk->rows) = true;
    *chunk_value(chunk, column, chunk->rows) = (Value){0};
}

void chunk_writer_add_row(ChunkWriter *writer, const TupleTableSlot *row,
                          const AttrNumber *attributes)
{
    make_room(writer, 1);
    Chunk *chunk = &writer->chunk;
    for (int i = 0; i < writer->columns->count; i++) {
        const Column *column = &writer->columns->columns[i];
        if (row->tts_isnull[attributes[i] - 1])
            set_null(writer, i);
        else
            *chunk_value(chunk, i, chunk->rows) =
                convert(column, column->type, row->tts_values[attributes[i] - 1]);
    }
    chunk->rows++;
}

/* Called with a constant type and length, so that each call compiles to its own tight loop. */
static pg_attribute_always_inline void copy_column(const Column *column, Oid type, int length,
                                                   const char *const *rows, int count, int offset,
                                                   Value *values)
{
    for (int row = 0; row < count; row++)
        values[row] = convert(column, type, fetch_att(rows[row] + offset, true, length));
}

void chunk_writer_add_plain_rows(ChunkWriter *writer, const char *const *rows, int count,
                                 const int *offsets)
{
    make_room(writer, count);
    Chunk *chunk = &writer->chunk;
    for (int i = 0; i < writer->columns->count; i++) {
        const Column *column = &writer->columns->columns[i];
        Value *values = chunk_value(chunk, i, chunk->rows);
        if (column->type == INT2OID)
            copy_column(column, INT2OID, sizeof(int16), rows, count, offsets[i], values);
        else if (column->type == INT4OID)
            copy_column(column, INT4OID, sizeof(int32), rows, count, offsets[i], values);
        else if (column->type == INT8OID)
            copy_column(column, INT8OID, sizeof(int64), rows, count, offsets[i], values);
        else if (column->type == FLOAT4OID)
            copy_column(column, FLOAT4OID, sizeof(float4), rows, count, offsets[i], values);
        else
            copy_column(column, FLOAT8OID, sizeof(float8), rows, count, offsets[i], values);
    }
    chunk->rows += count;
}
