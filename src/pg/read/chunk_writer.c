/*
 * Rows are written by column, straight into a slot of the buffer that is shared with the engine. A
 * full chunk is sent, and the next is written into the other slot while the engine copies it. Text,
 * lists and blobs go into the slot's heap, and their cells hold offsets. Blobs that are too large
 * for the heap are sent ahead of their row, in as many slots as they need; that is called the
 * overflow.
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "miscadmin.h"
#include "pg/read/chunk_writer.h"
#include "pg/read/spellings.h"
#include "utils/memutils.h"

ReadTally tally_sum(ReadTally a, ReadTally b)
{
    return (ReadTally){a.rows + b.rows, a.skipped + b.skipped,
                       (int)Min((unsigned)a.inexact_column, (unsigned)b.inexact_column),
                       digest_sum(a.digest, b.digest)};
}

static void open_chunk(ChunkWriter *writer, uint64_t position)
{
    writer->chunk = slot_chunk(writer->buffer, writer->slot, &writer->shape, false);
    writer->chunk.position = position;
    writer->heap_bytes = 0;
    writer->overflow_bytes = 0;
}

ChunkWriter chunk_writer_start(const ColumnList *columns, Client *client, const Digest *secret,
                               int input)
{
    ChunkWriter writer = {.columns = columns,
                          .shape = shape_of_columns(columns),
                          .input = input,
                          .tally = NOTHING_READ,
                          .client = client,
                          .secret = secret,
                          .buffer = client ? client->buffer : palloc(SLOT_BYTES)};
    if (shape_has_heap(&writer.shape))
        writer.scratch =
            AllocSetContextCreate(CurrentMemoryContext, "irregpu value", ALLOCSET_DEFAULT_SIZES);
    if (writer.shape.counts[CELL_BLOB] > 0) {
        writer.blobs = palloc(columns->count * sizeof(Text));
        writer.blob_scratch =
            AllocSetContextCreate(CurrentMemoryContext, "irregpu blobs", ALLOCSET_DEFAULT_SIZES);
    }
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
    hasher_add_bytes(&hasher, slot_heap(writer->buffer, writer->slot), writer->heap_bytes);
    writer->tally.digest = digest_sum(writer->tally.digest, hasher_finish(hasher));
}

static void send_slot(ChunkWriter *writer, const Message *message)
{
    client_send(writer->client, message);
    writer->unanswered++;
    writer->slot = (writer->slot + 1) % SLOT_COUNT;
    await_answers(writer, SLOT_COUNT - 1);
}

static int find_inexact_column(const ChunkWriter *writer)
{
    for (int i = 0; i < writer->columns->count; i++) {
        const Column *column = &writer->columns->items[i];
        if ((column->type != INT8OID && column->type != NUMERICOID) || column->kind != COLUMN_REAL)
            continue;
        for (uint32_t row = 0; row < writer->chunk.rows; row++) {
            double size = fabs(chunk_value(&writer->chunk, i, row)->real);
            if (size >= 0x1p53 && isfinite(size))
                return i;
        }
    }
    return NO_COLUMN;
}

static void close_chunk(ChunkWriter *writer)
{
    const Chunk *chunk = &writer->chunk;
    if (chunk->rows == 0)
        return;
    ReadTally own = {chunk->rows, .inexact_column = find_inexact_column(writer)};
    writer->tally = tally_sum(writer->tally, own);
    if (writer->secret)
        hash_chunk(writer);
    if (writer->client) {
        Message message = message_make(MESSAGE_CHUNK);
        message.chunk = (ChunkNote){writer->input,      writer->slot,    chunk->rows,
                                    writer->heap_bytes, chunk->position, chunk->nulls != NULL};
        send_slot(writer, &message);
    }
    open_chunk(writer, chunk->position + 1);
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
    if (writer->blobs)
        MemoryContextDelete(writer->blob_scratch);
    if (!writer->client)
        pfree(writer->buffer);
    return writer->tally;
}

static void make_room(ChunkWriter *writer, int rows)
{
    if (writer->chunk.rows + rows > writer->chunk.stride)
        close_chunk(writer);
}

Value *chunk_writer_claim(ChunkWriter *writer, size_t *rows)
{
    make_room(writer, 1);
    Chunk *chunk = &writer->chunk;
    *rows = Min(*rows, chunk->stride - chunk->rows);
    chunk->rows += *rows;
    return chunk_value(chunk, 0, chunk->rows - *rows);
}

/* Returns false if the heap has no room for it. */
static bool copy_to_heap(ChunkWriter *writer, const Column *column, Datum datum, Value *cell)
{
    Text value;
    size_t padding = 1;
    char *heap = slot_heap(writer->buffer, writer->slot);
    if (column->kind == COLUMN_LIST) {
        NumberList *list = value_as_list(column, datum);
        value = (Text){(const char *)list, sizeof *list + list->count * sizeof(double)};
        padding = 0;
        while (writer->heap_bytes % sizeof(double) != 0)
            heap[writer->heap_bytes++] = '\0';
    } else {
        value = value_as_text(column, datum);
        if (column->is_respelled)
            value = spellings_apply(column->spellings, value);
    }
    if (writer->heap_bytes + value.length + padding > SLOT_HEAP_BYTES)
        return false;
    cell->integer = writer->heap_bytes;
    memcpy(heap + cell->integer, value.bytes, value.length);
    memset(heap + cell->integer + value.length, '\0', padding);
    writer->heap_bytes += value.length + padding;
    return true;
}

/* One page may point at gigabytes of values, so each is freed as soon as it is copied. */
static bool add_to_heap(ChunkWriter *writer, const Column *column, Datum datum, Value *cell)
{
    CHECK_FOR_INTERRUPTS();
    MemoryContext caller = MemoryContextSwitchTo(writer->scratch);
    bool fits = copy_to_heap(writer, column, datum, cell);
    MemoryContextSwitchTo(caller);
    MemoryContextReset(writer->scratch);
    return fits;
}

static bool place_blob(ChunkWriter *writer, Text value, Value *cell)
{
    size_t size = blob_size(value.length);
    if (writer->overflow_bytes > 0) {
        cell->integer = (int64_t)writer->overflow_placed;
        writer->overflow_placed += size;
        return true;
    }
    size_t offset = round_up(writer->heap_bytes, sizeof(Blob));
    if (offset + size > SLOT_HEAP_BYTES)
        return false;
    char *heap = slot_heap(writer->buffer, writer->slot);
    size_t end = offset + sizeof(Blob) + value.length;
    memset(heap + writer->heap_bytes, 0, offset - writer->heap_bytes);
    *(Blob *)(heap + offset) = (Blob){value.length};
    memcpy(heap + offset + sizeof(Blob), value.bytes, value.length);
    cell->integer = (int64_t)offset;
    writer->heap_bytes = end;
    return true;
}

/* Sends each slot that these bytes fill, and the overflow's last. `sent` counts them. */
static void add_to_overflow(ChunkWriter *writer, const void *bytes, size_t length, size_t *sent)
{
    for (const char *next = bytes; length > 0 && !writer->stopped;) {
        CHECK_FOR_INTERRUPTS();
        size_t filled = *sent % SLOT_BYTES;
        size_t piece = Min(length, SLOT_BYTES - filled);
        char *slot = slot_start(writer->buffer, writer->slot);
        memcpy(slot + filled, next, piece);
        next += piece;
        length -= piece;
        *sent += piece;
        if (filled + piece < SLOT_BYTES && *sent < writer->overflow_bytes)
            return;
        if (writer->secret) {
            Hasher hasher = hasher_start(*writer->secret);
            hasher_add_word(&hasher, writer->chunk.position);
            hasher_add_word(&hasher, *sent); /* never 0 or 1, as a chunk's second word is */
            hasher_add_bytes(&hasher, slot, filled + piece);
            writer->tally.digest = digest_sum(writer->tally.digest, hasher_finish(hasher));
        }
        Message message = message_make(MESSAGE_OVERFLOW);
        message.overflow = (OverflowNote){writer->input, writer->slot, filled + piece,
                                          writer->overflow_bytes, writer->chunk.position};
        if (writer->client)
            send_slot(writer, &message);
    }
}

/* Sends a row's blobs as an overflow. The row then gets a chunk to itself. */
static void send_blobs_ahead(ChunkWriter *writer, size_t bytes)
{
    static const char zeros[sizeof(Value)];
    close_chunk(writer);
    size_t total = writer->overflow_bytes = round_up(bytes, sizeof(Value));
    size_t sent = 0;
    for (const Text *value = writer->blobs; value < writer->blobs + writer->columns->count;
         value++) {
        if (!value->bytes)
            continue;
        add_to_overflow(writer, &(Blob){value->length}, sizeof(Blob), &sent);
        add_to_overflow(writer, value->bytes, value->length, &sent);
        add_to_overflow(writer, zeros, -value->length % sizeof(Blob), &sent);
    }
    add_to_overflow(writer, zeros, total - bytes, &sent);
    open_chunk(writer, writer->chunk.position);
    writer->overflow_bytes = total;
    writer->overflow_placed = 0;
}

/* Blobs can be costly to make, so they are made once, before it is known where they fit. */
static void prepare_blobs(ChunkWriter *writer, const TupleTableSlot *row,
                          const AttrNumber *attributes)
{
    CHECK_FOR_INTERRUPTS();
    MemoryContextReset(writer->blob_scratch);
    MemoryContext caller = MemoryContextSwitchTo(writer->blob_scratch);
    size_t bytes = 0;
    for (int i = 0; i < writer->columns->count; i++) {
        writer->blobs[i] = (Text){0};
        if (writer->shape.kinds[i] != CELL_BLOB || row->tts_isnull[attributes[i] - 1])
            continue;
        writer->blobs[i] =
            value_as_blob(&writer->columns->items[i], row->tts_values[attributes[i] - 1]);
        bytes += blob_size(writer->blobs[i].length);
    }
    MemoryContextSwitchTo(caller);
    /* The other half of the heap is left for the row's text and lists. */
    if (bytes > SLOT_HEAP_BYTES / 2)
        send_blobs_ahead(writer, bytes);
}

/* Most chunks have no null, and so never clear or send their null flags. */
static void set_null(ChunkWriter *writer, int column)
{
    Chunk *chunk = &writer->chunk;
    int columns = writer->columns->count;
    if (!chunk->nulls) {
        chunk->nulls = slot_chunk(writer->buffer, writer->slot, &writer->shape, true).nulls;
        memset(chunk->nulls, false, chunk->stride * columns);
    }
    *chunk_null(chunk, column, chunk->rows) = true;
    *chunk_value(chunk, column, chunk->rows) = (Value){0};
}

/* Returns the column that the heap has no room for, if there is one. */
static const Column *write_row(ChunkWriter *writer, const TupleTableSlot *row,
                               const AttrNumber *attributes)
{
    Chunk *chunk = &writer->chunk;
    for (int i = 0; i < writer->columns->count; i++) {
        const Column *column = &writer->columns->items[i];
        Datum datum = row->tts_values[attributes[i] - 1];
        Value *cell = chunk_value(chunk, i, chunk->rows);
        if (row->tts_isnull[attributes[i] - 1])
            set_null(writer, i);
        else if (column->kind == COLUMN_DIRECTION)
            cell->integer = value_as_direction(column, datum);
        else if (writer->shape.kinds[i] == CELL_NUMBER)
            *cell = value_as_number(column, column->type, datum);
        else if (writer->shape.kinds[i] == CELL_BLOB ? !place_blob(writer, writer->blobs[i], cell)
                                                     : !add_to_heap(writer, column, datum, cell))
            return column;
    }
    chunk->rows++;
    return NULL;
}

void chunk_writer_add_row(ChunkWriter *writer, const TupleTableSlot *row,
                          const AttrNumber *attributes)
{
    for (int i = 0; i < writer->columns->count; i++)
        if (row->tts_isnull[attributes[i] - 1] && writer->columns->items[i].is_required) {
            writer->tally.skipped++;
            return;
        }
    if (writer->blobs)
        prepare_blobs(writer, row, attributes);
    make_room(writer, 1);
    const Column *unfit = write_row(writer, row, attributes);
    if (unfit && writer->chunk.rows > 0) {
        close_chunk(writer);
        unfit = write_row(writer, row, attributes);
    }
    if (unfit)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the value of \"%s\" makes a row too large", NameStr(unfit->name)),
                errhint("A row's text and arrays may take %zu kB, at 8 bytes an array element.",
                        SLOT_HEAP_BYTES / 1024));
    if (writer->overflow_bytes > 0)
        close_chunk(writer);
}

static pg_attribute_always_inline void copy_values(const Column *column, Oid type, int length,
                                                   const char *const *rows, int count, int offset,
                                                   Value *values)
{
    for (int row = 0; row < count; row++)
        values[row] = value_as_number(column, type, fetch_att(rows[row] + offset, true, length));
}

/* With a constant type, length and kind, each call compiles to its own loop without a branch. */
static pg_attribute_always_inline void copy_column(const Column *column, Oid type, int length,
                                                   const char *const *rows, int count, int offset,
                                                   Value *values)
{
    static const Column reals = {.kind = COLUMN_REAL};
    static const Column integers = {.kind = COLUMN_INTEGER};
    bool may_be_refused =
        type == FLOAT4OID || type == FLOAT8OID; /* and the error names the column */
    if (column->kind == COLUMN_REAL)
        copy_values(&reals, type, length, rows, count, offset, values);
    else
        copy_values(may_be_refused ? column : &integers, type, length, rows, count, offset, values);
}

bool chunk_writer_takes_plain_rows(const ChunkWriter *writer)
{
    for (int i = 0; i < writer->columns->count; i++) {
        const Column *column = &writer->columns->items[i];
        if ((column->kind != COLUMN_INTEGER && column->kind != COLUMN_REAL) ||
            column->type == INTERVALOID || column->type == TIMETZOID ||
            OidIsValid(column->time_type))
            return false;
    }
    return true;
}

void chunk_writer_add_plain_rows(ChunkWriter *writer, const PlainColumn *columns, int count)
{
    make_room(writer, count);
    Chunk *chunk = &writer->chunk;
    for (int i = 0; i < writer->columns->count; i++) {
        const Column *column = &writer->columns->items[i];
        const char *const *rows = columns[i].rows;
        Value *values = chunk_value(chunk, i, chunk->rows);
        if (column->type == INT2OID)
            copy_column(column, INT2OID, sizeof(int16), rows, count, columns[i].offset, values);
        else if (column->type == INT4OID)
            copy_column(column, INT4OID, sizeof(int32), rows, count, columns[i].offset, values);
        else if (column->type == INT8OID)
            copy_column(column, INT8OID, sizeof(int64), rows, count, columns[i].offset, values);
        else if (column->type == FLOAT4OID)
            copy_column(column, FLOAT4OID, sizeof(float4), rows, count, columns[i].offset, values);
        else if (column->type == FLOAT8OID)
            copy_column(column, FLOAT8OID, sizeof(float8), rows, count, columns[i].offset, values);
        else if (column->type == BOOLOID)
            copy_column(column, BOOLOID, sizeof(bool), rows, count, columns[i].offset, values);
        else if (column->type == TIMEOID)
            copy_column(column, TIMEOID, sizeof(TimeADT), rows, count, columns[i].offset, values);
        else if (column->type == MONEYOID)
            copy_values(column, MONEYOID, sizeof(int64), rows, count, columns[i].offset, values);
        else if (column->type == DATEOID)
            copy_column(column, DATEOID, sizeof(DateADT), rows, count, columns[i].offset, values);
        else
            copy_column(column, TIMESTAMPOID, sizeof(Timestamp), rows, count, columns[i].offset,
                        values);
    }
    chunk->rows += count;
}
