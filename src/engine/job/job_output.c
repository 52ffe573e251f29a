/* A job's way out: its result is a sequence of batches, which can be replayed from the start. */
#include <string.h>

#include "engine/job/job_internal.h"
#include "engine/stored_rows.h"

/* As many rows as fit even if every string is the longest. */
static uint32_t batch_capacity(const Job *job, const Chunk *slot)
{
    size_t text_per_row = job->order.output.counts[CELL_TEXT] * (job->assignment.longest_text + 1);
    return text_per_row ? LESSER(slot->stride, SLOT_HEAP_BYTES / text_per_row) : slot->stride;
}

static void spell_cells(const Job *job, const Chunk *rows, char *text)
{
    char *next = text;
    for (int column = 0; column < job->order.output.columns; column++)
        for (uint32_t row = 0; is_text_column(&job->order.output, column) && row < rows->rows;
             row++) {
            Value *cell = chunk_value(rows, column, row);
            if (*chunk_null(rows, column, row))
                continue;
            char *end = job->algorithm->spell(job->result, column, cell->integer, next);
            cell->integer = next - text;
            next = end + 1;
        }
}

static JobReport report_of(Job *job)
{
    Assignment *assignment = &job->assignment;
    uint64_t peak_bytes = workspace_peak_bytes(assignment->device);
    if (assignment->report.resident)
        peak_bytes += resident_device_bytes(assignment->resident);
    assignment_set_detail(assignment, "peak_bytes", peak_bytes);
    JobReport report = assignment->report;
    report.device = job->device_kind;
    report.build_ms = monitor_phase_ms(job->monitor, PHASE_BUILD);
    report.compute_ms = monitor_phase_ms(job->monitor, PHASE_COMPUTE);
    return report;
}

static bool next_stored_rows(Job *job, Chunk *batch)
{
    const StoredRows *stored = job->result;
    const Chunk *all = &stored->chunk;
    int columns = job->order.output.columns;
    batch->rows = LESSER(batch->rows, all->rows - batch->first_row);
    job->at_end = batch->first_row + batch->rows == all->rows;
    for (int column = 0; !all->nulls && column < columns; column++)
        memset(chunk_null(batch, column, 0), false, batch->rows);
    if (monitor_progress(job->monitor).phase == PHASE_RETURN)
        monitor_advance(job->monitor, (double)(batch->first_row + batch->rows), all->rows);
    Workspace *holder = stored->is_on_device ? job->assignment.device : job->assignment.host;
    return batch->rows == 0 || workspace_copy_rows(holder, batch, all, batch->first_row, columns);
}

static bool next_rows(Job *job, Chunk *batch)
{
    return job->algorithm->next_rows ? job->algorithm->next_rows(job->result, batch, &job->at_end)
                                     : next_stored_rows(job, batch);
}

bool job_fetch(Job *job, Buffer *buffer, Fetch fetch, Batch *batch)
{
    if (!job->result || stream_is_open(job) || fetch.slot >= SLOT_COUNT)
        return job_fail_protocol(job, "request for rows");
    if (fetch.row < job->next_row) {
        if (job->algorithm->rewind)
            job->algorithm->rewind(job->result);
        job->next_row = 0;
        job->at_end = false;
    }
    buffer_prepare_for(buffer, workspace_device(job->assignment.device));
    Chunk rows = slot_chunk(buffer->memory, fetch.slot, &job->order.output, true);
    rows.first_row = job->next_row;
    while (!job->at_end && job->next_row <= fetch.row) {
        rows.first_row = job->next_row;
        rows.rows = batch_capacity(job, &rows);
        if (!monitor_running(job->monitor) || !next_rows(job, &rows))
            return false;
        job->next_row += rows.rows;
    }
    spell_cells(job, &rows, slot_heap(buffer->memory, fetch.slot));
    monitor_enter(job->monitor, PHASE_RETURN);
    *batch = (Batch){.first_row = rows.first_row,
                     .rows = rows.rows,
                     .is_last = job->at_end,
                     .report = report_of(job)};
    return true;
}

bool job_start_result(Job *job, uint64_t rows_sent)
{
    if (!job_finish_input(job, rows_sent))
        return false;
    const Built *built = resident_data(job->assignment.resident);
    job->result =
        job->algorithm->start ? job->algorithm->start(&job->assignment, built->data) : built->data;
    return job->result != NULL;
}

bool job_run(Job *job, uint64_t rows_sent, Buffer *buffer, Batch *first)
{
    if (!(job->algorithm->take_rows ? stream_finish : job_start_result)(job, rows_sent))
        return false;
    if (job->assignment.longest_text >= SLOT_HEAP_BYTES / MAX_RESULT_COLUMNS)
        return job_fail_protocol(job, "string");
    if (!job_fetch(job, buffer, (Fetch){0, 0}, first))
        return false;
    memcpy(first->notices, job->assignment.notices, sizeof first->notices);
    return true;
}
