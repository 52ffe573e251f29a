/* Runs jobs as a connection would, without a server, and reports as `make test` expects. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/device/devices.h"
#include "engine/job/job.h"

typedef struct Cell {
    Value value;
    uint64_t is_null;
} Cell;

/* Stored by row. On failure `error` has a code. */
typedef struct Rows {
    Cell *cells;
    size_t count;
    int columns;
    Error error;
    JobReport report;
} Rows;

/* Either a value, or rows, which are those from `first_row` of what `write_row` makes. */
typedef struct TestInput {
    const void *context;
    uint32_t rows;
    void (*write_row)(const void *context, uint32_t row, const Chunk *chunk, uint32_t place);
    RowShape shape;
    uint32_t first_row;
    const char *heap; /* goes with every chunk */
    uint32_t heap_bytes;
    const void *value;
    size_t value_bytes;
    /* Optional, for rows that stay resident. Each part has an equal share of them. */
    const ResidentKey *key;
    const PartKey *parts;
} TestInput;

static int failures;

static inline void report(const char *name, const char *variant, const char *fault)
{
    printf("%s - %s, %s%s%s\n", fault ? "not ok" : "ok", name, variant, fault ? ": " : "",
           fault ? fault : "");
    failures += fault != NULL;
}

static inline const Cell *cell_at(const Rows *rows, size_t row, int column)
{
    return &rows->cells[row * rows->columns + column];
}

static inline const char *difference(const Rows *rows, const Rows *expected)
{
    if (rows->error.code[0])
        return rows->error.message;
    size_t bytes = rows->count * rows->columns * sizeof(Cell);
    bool same = rows->count == expected->count &&
                (bytes == 0 || memcmp(rows->cells, expected->cells, bytes) == 0);
    return same ? NULL : "other rows";
}

/* Says where the rows first differ. */
static inline const char *first_difference(const Rows *rows, const Rows *expected)
{
    static char text[128];
    const char *fault = difference(rows, expected);
    if (!fault || rows->error.code[0])
        return fault;
    snprintf(text, sizeof text, "%zu rows in place of %zu", rows->count, expected->count);
    for (size_t cell = LESSER(rows->count, expected->count) * rows->columns; cell-- > 0;)
        if (memcmp(&rows->cells[cell], &expected->cells[cell], sizeof(Cell)) != 0)
            snprintf(text, sizeof text, "row %zu, column %zu has the bits %llx in place of %llx",
                     cell / rows->columns, cell % rows->columns,
                     (unsigned long long)rows->cells[cell].value.integer,
                     (unsigned long long)expected->cells[cell].value.integer);
    return text;
}

static inline void *zeroed_array(size_t count, size_t size)
{
    void *array = calloc(count + 1, size);
    if (!array)
        abort();
    return array;
}

/* One of the details of irregpu_last_job(), or NULL. */
static inline const Detail *detail_named(const JobReport *job, const char *name)
{
    for (uint32_t i = 0; i < job->detail_count; i++)
        if (strcmp(job->details[i].name, name) == 0)
            return &job->details[i];
    return NULL;
}

static inline RowShape shape_of_numbers(int columns)
{
    return (RowShape){.columns = columns, .counts[CELL_NUMBER] = columns};
}

static inline bool keep_going(void *context, Progress progress)
{
    (void)context, (void)progress;
    return true;
}

static inline InputOrder order_of_value(const void *value, size_t bytes)
{
    InputOrder order = {VALUE_INPUT, .bytes = bytes};
    if (bytes <= SHORT_VALUE_BYTES)
        memcpy(order.short_value, value, bytes);
    return order;
}

/* The chunks come last first, as they might from parallel readers. */
static inline void send_input(Job *job, Buffer *buffer, uint32_t number, const TestInput *input)
{
    if (input->value_bytes > SHORT_VALUE_BYTES) {
        memcpy(buffer->memory, input->value, input->value_bytes);
        intake_add_piece(job_intake(job), buffer, (PieceNote){number, input->value_bytes});
    }
    if (input->heap)
        memcpy(slot_heap(buffer->memory, 0), input->heap, input->heap_bytes);
    for (uint32_t end = input->rows, first; end > 0; end = first) {
        Chunk chunk = slot_chunk(buffer->memory, 0, &input->shape, false);
        const uint32_t chunk_rows = LESSER(10007, chunk.stride);
        first = (end - 1) / chunk_rows * chunk_rows;
        ChunkNote note = {number, .rows = end - first, .heap_bytes = input->heap_bytes,
                          .position = first};
        for (uint32_t place = 0; place < note.rows; place++)
            input->write_row(input->context, input->first_row + first + place, &chunk, place);
        intake_add_chunk(job_intake(job), buffer, &note);
    }
}

/* Sends the parts that the engine asks for, and returns how many rows that was. */
static inline uint32_t send_parts(Job *job, Buffer *buffer, const TestInput *input)
{
    uint32_t parts = input->key->part_count;
    bool found;
    memcpy(buffer->memory, input->parts, parts * sizeof *input->parts);
    if (!job_find_input(job, input->key, buffer, &found) || found)
        return 0;
    const uint8_t *is_wanted = buffer->memory;
    Chunk chunk = slot_chunk(buffer->memory, 1, &input->shape, false);
    uint32_t sent = 0;
    for (uint32_t part = 0; part < parts; part++) {
        ChunkNote note = {input->key->input, 1, input->rows / parts,
                          .position = (uint64_t)part << 32};
        for (uint32_t place = 0; is_wanted[part] && place < note.rows; place++)
            input->write_row(input->context, part * note.rows + place, &chunk, place);
        if (is_wanted[part])
            intake_add_chunk(job_intake(job), buffer, &note);
        sent += is_wanted[part] ? note.rows : 0;
    }
    return sent;
}

static inline void append_batch(Rows *rows, const Chunk *slot, uint32_t count)
{
    Cell *cells = realloc(rows->cells, (rows->count + count + 1) * rows->columns * sizeof(Cell));
    if (!cells)
        abort();
    rows->cells = cells;
    for (uint32_t row = 0; row < count; row++, rows->count++)
        for (int column = 0; column < rows->columns; column++)
            cells[rows->count * rows->columns + column] =
                (Cell){*chunk_value(slot, column, row), *chunk_null(slot, column, row)};
}

static inline Rows run_job(const JobOrder *asked, const TestInput inputs[MAX_INPUTS])
{
    JobOrder order = *asked;
    uint64_t rows_sent = 0;
    for (int i = 0; i < MAX_INPUTS; i++) {
        if (inputs[i].value)
            order.inputs[i] = order_of_value(inputs[i].value, inputs[i].value_bytes);
        else if (inputs[i].write_row)
            order.inputs[i] = (InputOrder){ROW_INPUT, .shape = inputs[i].shape};
        rows_sent += inputs[i].key ? 0 : inputs[i].rows;
    }
    devices_configure(&order.settings);
    Job *job = job_create(&order, keep_going, NULL);
    if (!job)
        abort();
    Rows rows = {.columns = order.output.columns};
    Buffer *buffer =
        job_admit(job) ? account_borrow_buffer(job_account(job), job_monitor(job)) : NULL;
    if (buffer) {
        for (int i = 0; i < MAX_INPUTS; i++)
            if (!inputs[i].key)
                send_input(job, buffer, i, &inputs[i]);
        for (int i = 0; i < MAX_INPUTS; i++)
            rows_sent += inputs[i].key ? send_parts(job, buffer, &inputs[i]) : 0;
        Chunk slot = slot_chunk(buffer->memory, 0, &order.output, true);
        Batch batch;
        bool going = job_run(job, rows_sent, buffer, &batch);
        for (; going;
             going = !batch.is_last && job_fetch(job, buffer, (Fetch){0, rows.count}, &batch)) {
            append_batch(&rows, &slot, batch.rows);
            rows.report = batch.report;
        }
        account_return_buffer(job_account(job), buffer, false);
    }
    rows.error = job_failure(job).error;
    job_destroy(job);
    return rows;
}
