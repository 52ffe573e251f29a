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

typedef struct TestInput {
    const void *context;
    uint32_t rows;
    void (*write_row)(const void *context, uint32_t row, const Chunk *chunk, uint32_t place);
    uint32_t second_source_rows; /* the last ones */
    const char *heap;            /* goes with every chunk */
    uint32_t heap_bytes;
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

static inline RowShape shape_of_numbers(int columns)
{
    return (RowShape){.columns = columns, .counts[CELL_NUMBER] = columns};
}

static inline bool keep_going(void *context, Progress progress)
{
    (void)context, (void)progress;
    return true;
}

/* The chunks come last first, as they might from parallel readers. */
static inline void send_input(Job *job, Buffer *buffer, const RowShape *shape,
                              const TestInput *input)
{
    Chunk chunk = slot_chunk(buffer->memory, 0, shape, false);
    const uint32_t chunk_rows = LESSER(10007, chunk.stride);
    const uint32_t second_source = input->rows - input->second_source_rows;
    if (input->heap)
        memcpy(slot_heap(buffer->memory, 0), input->heap, input->heap_bytes);
    for (uint32_t end = input->rows, first; end > 0; end = first) {
        first =
            GREATER((end - 1) / chunk_rows * chunk_rows, end > second_source ? second_source : 0);
        ChunkNote note = {.rows = end - first,
                          .heap_bytes = input->heap_bytes,
                          .position =
                              first + (first >= second_source ? SECOND_SOURCE_POSITION : 0)};
        for (uint32_t place = 0; place < note.rows; place++)
            input->write_row(input->context, first + place, &chunk, place);
        job_add_chunk(job, buffer, &note);
    }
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

static inline Rows run_job(const JobOrder *order, const TestInput *input, const void *arguments)
{
    Rows rows = {.columns = order->output.columns};
    devices_configure(&order->settings);
    Buffer *buffer = buffer_borrow(devices_cpu(), &rows.error);
    JobOrder whole = *order;
    memcpy(whole.short_arguments, arguments, LESSER(order->argument_bytes, SHORT_ARGUMENT_BYTES));
    Job *job = buffer ? job_create(&whole, keep_going, NULL, &rows.error) : NULL;
    if (job) {
        send_input(job, buffer, &order->input, input);
        memcpy(buffer->memory, arguments, order->argument_bytes);
        if (order->argument_bytes > SHORT_ARGUMENT_BYTES)
            job_add_arguments(job, buffer, order->argument_bytes);
        Chunk slot = slot_chunk(buffer->memory, 0, &order->output, true);
        Batch batch;
        bool going = job_run(job, input->rows, buffer, &batch);
        for (; going;
             going = !batch.is_last && job_fetch(job, buffer, (Fetch){0, rows.count}, &batch)) {
            append_batch(&rows, &slot, batch.rows);
            rows.report = batch.report;
        }
        rows.error = job_failure(job).error;
        job_destroy(job);
    }
    if (buffer)
        buffer_destroy(devices_cpu(), buffer);
    return rows;
}
