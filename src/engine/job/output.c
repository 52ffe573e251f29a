#include "engine/job/output.h"

#include <string.h>

/* As many rows as fit even if every string is the longest. */
static uint32_t batch_capacity(const Output *output, const Chunk *slot)
{
    size_t longest =
        GREATER(output->result->longest_text, assignment_longest_key(output->assignment));
    size_t text_per_row = output->shape->counts[CELL_TEXT] * (longest + 1);
    return text_per_row ? LESSER(slot->stride, SLOT_HEAP_BYTES / text_per_row) : slot->stride;
}

/* Returns how many bytes of text it wrote. */
static uint32_t spell_cells(const Output *output, const Chunk *rows, char *text)
{
    const JobResult *result = output->result;
    char *next = text;
    for (int column = 0; column < output->shape->columns; column++)
        for (uint32_t row = 0; is_text_column(output->shape, column) && row < rows->rows; row++) {
            Value *cell = chunk_value(rows, column, row);
            if (*chunk_null(rows, column, row))
                continue;
            char *end = result->spell ? result->spell(result, column, cell->integer, next)
                                      : assignment_write_key(output->assignment, result->key_column,
                                                             cell->integer, next);
            cell->integer = next - text;
            next = end + 1;
        }
    return next - text;
}

static bool next_rows(Output *output, Chunk *batch)
{
    JobResult *result = output->result;
    if (result->next_rows)
        return result->next_rows(result, batch, &output->at_end);
    const Chunk *all = &result->chunk;
    int columns = output->shape->columns;
    batch->rows = LESSER(batch->rows, all->rows - batch->first_row);
    output->at_end = batch->first_row + batch->rows == all->rows;
    for (int column = 0; !all->nulls && column < columns; column++)
        memset(chunk_null(batch, column, 0), false, batch->rows);
    Workspace *holder =
        result->is_on_device ? output->assignment->device : output->assignment->host;
    monitor_enter(workspace_monitor(holder), PHASE_RETURN);
    monitor_advance(workspace_monitor(holder), (double)(batch->first_row + batch->rows), all->rows);
    return batch->rows == 0 || workspace_copy_rows(holder, batch, all, batch->first_row, columns);
}

bool output_fetch(Output *output, Buffer *buffer, Fetch fetch, Batch *batch)
{
    Monitor *monitor = workspace_monitor(output->assignment->host);
    if (fetch.row < output->next_row) {
        if (output->result->rewind)
            output->result->rewind(output->result);
        output->next_row = 0;
        output->at_end = false;
    }
    buffer_prepare_for(buffer, workspace_device(output->assignment->device));
    Chunk rows = slot_chunk(buffer->memory, fetch.slot, output->shape, true);
    rows.first_row = output->next_row;
    while (!output->at_end && output->next_row <= fetch.row) {
        rows.first_row = output->next_row;
        rows.rows = batch_capacity(output, &rows);
        if (rows.rows == 0)
            return monitor_fail_protocol(monitor, "string");
        if (!monitor_running(monitor) || !next_rows(output, &rows))
            return false;
        output->next_row += rows.rows;
    }
    uint32_t text_bytes = spell_cells(output, &rows, slot_heap(buffer->memory, fetch.slot));
    monitor_enter(monitor, PHASE_RETURN);
    *batch = (Batch){rows.first_row, rows.rows, text_bytes, .is_last = output->at_end};
    return true;
}
