#include "postgres.h"

#include "access/tupmacs.h"
#include "pg/chunk_writer.h"
#include "pg/values.h"

static void open_chunk(ChunkWriter *writer, uint64_t position)
{
    writer->chunk = slot_chunk(writer->buffer, writer->slot, writer->shape, false);
    writer->chunk.position = position;
    writer->text_bytes = 0;
}

ChunkWriter chunk_writer_start(const ColumnList *columns, Client *client, const Digest *secret)
{
    ChunkWriter writer = {.columns = columns,
                          .shape = shape_of_columns(columns),
                          .client = client,
                          .secret = secret,
                          .buffer = client ? client->buffer : palloc(SLOT_BYTES)};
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
        progress_notice(&writer->client->notices, reply.progress);
    }
}

static void hash_chunk(ChunkWriter *writer)
{
    const Chunk *chunk = &writer->chunk;
    Hasher hasher = hasher_start(*writer->secret);
    hasher_add_word(&hasher, chunk->position);
    hasher_add_word(&hasher, chunk->nulls != NULL);
    for (int column = 0; column < writer->shape.columns; column++) {
        hasher_add_bytes(&hasher, chunk_value(chunk, column, 0), chunk->rows * sizeof(Value));
        if (chunk->nulls)
            hasher_add_bytes(&hasher, chunk_null(chunk, column, 0), chunk->rows);
    }
    hasher_add_bytes(&hasher, slot_text(writer->buffer, writer->slot), writer->text_bytes);
    writer->tally.digest = digest_sum(writer->tally.digest, hasher_finish(hasher));
}

static void send_chunk(ChunkWriter *writer)
{
    const Chunk *chunk = &writer->chunk;
    Message message = message_make(MESSAGE_CHUNK);
    message.chunk = (ChunkNote){writer->slot, chunk->rows, writer->text_bytes, chunk->position,
                                chunk->nulls != NULL};
    client_send(writer->client, &message);
    writer->unanswered++;
    writer->slot = (writer->slot + 1) % SLOT_COUNT;
    await_answers(writer, SLOT_COUNT - 1);
}

static void close_chunk(ChunkWriter *writer)
{
    if (writer->chunk.rows == 0)
        return;
    writer->tally.rows += writer->chunk.rows;
    if (writer->secret)
        hash_chunk(writer);
    if (writer->client)
        send_chunk(writer);
    open_chunk(writer, writer->chunk.position + 1);
}

void chunk_writer_begin_part(ChunkWriter *writer, uint32_t part)
{
    close_chunk(writer);
    writer->chunk.position = (uint64_t)part << 32;
}

ReadTally chunk_writer_finish(ChunkWriter *writer)
{
    close_chunk(writer);
    await_answers(writer, 0);
    if (!writer->client)
        pfree(writer->buffer);
    return writer->tally;
}

static void make_room(ChunkWriter *writer, int rows)
{
    size_t longest_row = (size_t)writer->shape.columns * (MAX_TEXT_BYTES + 1);
    if (writer->chunk.rows + rows > writer->chunk.stride ||
        writer->text_bytes + longest_row > SLOT_TEXT_BYTES)
        close_chunk(writer);
}

static Value add_text(ChunkWriter *writer, Text text)
{
    Value offset = {.integer = writer->text_bytes};
    char *copy =
        memcpy(slot_text(writer->buffer, writer->slot) + offset.integer, text.bytes, text.length);
    copy[text.length] = '\0';
    writer->text_bytes += text.length + 1;
    return offset;
}

/* Most chunks have no null, and so never clear or send their null flags. */
static void set_null(ChunkWriter *writer, int column)
{
    Chunk *chunk = &writer->chunk;
    int columns = writer->columns->count;
    if (!chunk->nulls) {
        chunk->nulls = slot_chunk(writer->buffer, writer->slot, writer->shape, true).nulls;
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
        Datum datum = row->tts_values[attributes[i] - 1];
        if (row->tts_isnull[attributes[i] - 1])
            set_null(writer, i);
        else if (column->kind == COLUMN_TEXT)
            *chunk_value(chunk, i, chunk->rows) = add_text(writer, value_as_text(column, datum));
        else
            *chunk_value(chunk, i, chunk->rows) = value_as_number(column, column->type, datum);
    }
    chunk->rows++;
}

/* Called with a constant type and length, so that each call compiles to its own tight loop. */
static pg_attribute_always_inline void copy_column(const Column *column, Oid type, int length,
                                                   const char *const *rows, int count, int offset,
                                                   Value *values)
{
    for (int row = 0; row < count; row++)
        values[row] = value_as_number(column, type, fetch_att(rows[row] + offset, true, length));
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
