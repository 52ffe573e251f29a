#include "engine/job/intake.h"

#include <inttypes.h>
#include <string.h>

#include "engine/device/devices.h"

static const InputRule *rule_of(const Intake *intake, int input)
{
    return &intake->placement->algorithm->inputs[input];
}

static Incoming *home_of(Intake *intake, int input)
{
    return input < MAX_INPUTS && rule_of(intake, input)->prepared_as ? &intake->incoming[input]
                                                                     : &intake->shared;
}

bool intake_open(Intake *intake)
{
    intake->shared.on_host = workspace_open(devices_cpu(), intake->monitor);
    for (int i = 0; i < MAX_INPUTS && monitor_running(intake->monitor); i++) {
        const InputOrder *given = &intake->order->inputs[i];
        Incoming *incoming = &intake->incoming[i];
        Input *input = &intake->assignment->inputs[i];
        if (rule_of(intake, i)->prepared_as)
            incoming->on_host = workspace_open(devices_cpu(), intake->monitor);
        input->workspace = home_of(intake, i)->on_host;
        incoming->is_open = given->kind != NO_INPUT && rule_of(intake, i)->form != STREAMED_ROWS;
        if (given->kind == ROW_INPUT) {
            input->shape = &given->shape;
            input->columns = given->shape.columns;
            input->expected_rows = given->expected_rows;
            if (shape_has_heap(input->shape))
                incoming->heaps = heaps_open(intake->assignment->host);
        } else if (given->kind == VALUE_INPUT && given->bytes <= SHORT_VALUE_BYTES) {
            input->value = given->short_value;
            incoming->received = input->value_bytes = given->bytes;
        }
    }
    return monitor_running(intake->monitor);
}

void intake_close(Intake *intake)
{
    if (intake->stream)
        stream_close(intake->stream);
    for (int i = 0; i <= MAX_INPUTS; i++) {
        Incoming *incoming = i < MAX_INPUTS ? &intake->incoming[i] : &intake->shared;
        if (i < MAX_INPUTS)
            input_release(&intake->assignment->inputs[i]);
        heaps_close(incoming->heaps);
        workspace_close(incoming->on_gpu);
        workspace_close(incoming->on_host);
    }
}

Workspace *intake_place(Intake *intake, int input)
{
    if (input < MAX_INPUTS && is_kept_on_host(intake->placement, input))
        return intake->incoming[input].on_host;
    Error error;
    Device *device = placement_choose(intake->placement, NULL, &error);
    intake->placement->device = device;
    Incoming *home = home_of(intake, input);
    if (!device)
        monitor_fail(intake->monitor, &error);
    else if (device != devices_cpu() && !home->on_gpu)
        home->on_gpu = workspace_open(device, intake->monitor);
    return device == devices_cpu() ? home->on_host : home->on_gpu;
}

/* The least that the work needs may show, long before memory runs out, that it is hopeless. */
static bool may_fit(const Intake *intake)
{
    const Placement *placement = intake->placement;
    double need = placement_working_bytes(placement, (double)intake->incoming[0].received);
    const Input *rows = &intake->assignment->inputs[0];
    if (!placement->knows_work && workspace_device(rows->workspace) == placement->device)
        need += (double)rows->stored_bytes;
    if (!placement->device || need <= (double)device_limit(placement->device))
        return true;
    Error error = device_over_limit(placement->device, 0);
    error_detail(&error, "The job needs more than the limit of %s.",
                 spell_bytes(device_limit(placement->device)).text);
    return monitor_fail(intake->monitor, &error);
}

/* Needs the lock. Numbers go to the device as soon as it is certain which that is. */
static bool admit_rows(Intake *intake, int input, uint32_t count)
{
    const InputRule *rule = rule_of(intake, input);
    Incoming *incoming = &intake->incoming[input];
    Input *rows = &intake->assignment->inputs[input];
    incoming->received += count;
    if (incoming->received > rule->max_rows)
        return monitor_refuse(intake->monitor, SQLSTATE_LIMIT_EXCEEDED,
                              "Pass a view of part of the table.",
                              "the input has more than %" PRIu64 " rows", rule->max_rows);
    if (rule->form == STREAMED_ROWS)
        return true;
    monitor_advance(intake->monitor, (double)incoming->received, rows->expected_rows);
    Placement *placement = intake->placement;
    if (input == 0 && !placement->knows_work)
        placement->work = incoming->received;
    /* Rows that `estimate` unpacks are never more than the work, where it has a price. */
    if ((rule->form == DEVICE_ROWS || placement->bytes_per_work > 0) &&
        placement_is_certain(placement)) {
        Workspace *device = intake_place(intake, input);
        if (!device || (rule->form == DEVICE_ROWS && !incoming->heaps && !input_move(rows, device)))
            return false;
    }
    return may_fit(intake);
}

static void stream_chunk(Intake *intake, const Input *rows, Heaps *heaps, const Chunk *chunk,
                         const char *heap, size_t heap_bytes)
{
    size_t bytes = chunk_bytes(chunk->rows, rows->columns, chunk->nulls != NULL);
    Block *cells = NULL;
    void *memory = stream_allocate(intake->stream, bytes, &cells);
    if (!memory)
        return;
    Chunk stored = chunk_over(memory, chunk->rows, rows->columns, chunk->nulls != NULL);
    stored.rows = chunk->rows;
    stored.position = chunk->position;
    workspace_copy_rows(rows->workspace, &stored, chunk, 0, rows->columns);
    Block *holding = NULL;
    size_t overflow_bytes =
        heaps ? heaps_keep(heaps, rows->shape, &stored, heap, heap_bytes, &holding) : 0;
    holding = holding_join(cells, holding);
    if (monitor_running(intake->monitor))
        stream_add(intake->stream, &stored, bytes + heap_bytes, overflow_bytes, holding);
    else
        holding_release(holding);
}

/* Returns with the lock held, unless the input takes no rows now. */
static bool lock_for_rows(Intake *intake, uint32_t input, bool is_valid)
{
    pthread_mutex_lock(&intake->lock);
    if (!is_valid || !intake->incoming[input].is_open)
        monitor_fail_protocol(intake->monitor, "chunk");
    if (monitor_running(intake->monitor))
        return true;
    pthread_mutex_unlock(&intake->lock);
    return false;
}

static bool has_rows(const Intake *intake, uint32_t input)
{
    return input < MAX_INPUTS && intake->order->inputs[input].kind == ROW_INPUT;
}

void intake_add_chunk(Intake *intake, Buffer *buffer, const ChunkNote *note)
{
    int input = (int)note->input;
    bool is_valid = has_rows(intake, input) && note->slot < SLOT_COUNT && note->rows > 0 &&
                    note->heap_bytes <= SLOT_HEAP_BYTES;
    Chunk chunk = is_valid ? slot_chunk(buffer->memory, note->slot,
                                        &intake->order->inputs[input].shape, note->has_nulls)
                           : (Chunk){0};
    chunk.rows = note->rows;
    chunk.position = note->position;
    if (!lock_for_rows(intake, input, is_valid && chunk.rows <= chunk.stride))
        return;
    Incoming *incoming = &intake->incoming[input];
    Input *rows = &intake->assignment->inputs[input];
    bool copies = admit_rows(intake, input, chunk.rows);
    bool streams = rule_of(intake, input)->form == STREAMED_ROWS;
    /* Readers copy side by side, but not while the next chunk may move the rows. */
    bool may_move = rule_of(intake, input)->form == DEVICE_ROWS && !incoming->heaps &&
                    !intake->placement->device;
    if (copies && may_move)
        input_append(rows, &chunk);
    Chunk stored;
    copies = copies && !may_move && (streams || input_make_room(rows, &chunk, &stored));
    intake->copies_under_way += copies;
    Workspace *workspace = rows->workspace;
    pthread_mutex_unlock(&intake->lock);
    if (!copies)
        return;

    const char *heap = slot_heap(buffer->memory, note->slot);
    if (streams) {
        stream_chunk(intake, rows, incoming->heaps, &chunk, heap, note->heap_bytes);
    } else {
        buffer_prepare_for(buffer, workspace_device(workspace));
        workspace_copy_rows(workspace, &stored, &chunk, 0, rows->columns);
        if (incoming->heaps)
            heaps_keep(incoming->heaps, rows->shape, &stored, heap, note->heap_bytes, NULL);
    }
    intake->copies_under_way--;
}

void intake_add_overflow(Intake *intake, const Buffer *buffer, const OverflowNote *note)
{
    if (!lock_for_rows(intake, note->input,
                       has_rows(intake, note->input) && intake->incoming[note->input].heaps &&
                           note->slot < SLOT_COUNT && note->bytes <= SLOT_BYTES &&
                           note->total_bytes <= MAX_COLUMNS * blob_size(UINT32_MAX)))
        return;
    intake->copies_under_way++;
    pthread_mutex_unlock(&intake->lock);
    heaps_add_overflow(intake->incoming[note->input].heaps, slot_start(buffer->memory, note->slot),
                       note);
    intake->copies_under_way--;
}

void intake_add_piece(Intake *intake, const Buffer *buffer, PieceNote note)
{
    const InputOrder *given = &intake->order->inputs[note.input % MAX_INPUTS];
    Incoming *incoming = &intake->incoming[note.input % MAX_INPUTS];
    Input *input = &intake->assignment->inputs[note.input % MAX_INPUTS];
    if (note.input >= MAX_INPUTS || given->kind != VALUE_INPUT || !incoming->is_open ||
        note.bytes == 0 || note.bytes > LESSER(BUFFER_BYTES, given->bytes - incoming->received)) {
        monitor_fail_protocol(intake->monitor, "value");
        return;
    }
    if (!incoming->value)
        input->value = incoming->value =
            workspace_allocate(intake->assignment->host, given->bytes + 1);
    if (!incoming->value)
        return;
    memcpy(incoming->value + incoming->received, buffer->memory, note.bytes);
    input->value_bytes = incoming->received += note.bytes;
    incoming->value[incoming->received] = '\0';
}

bool intake_open_stream(Intake *intake, int input, JobResult *result)
{
    Incoming *incoming = &intake->incoming[input];
    pthread_mutex_lock(&intake->lock);
    intake->stream = stream_open(intake->assignment->host, result);
    if (incoming->heaps)
        incoming->heaps->stream = intake->stream;
    incoming->is_open = intake->stream != NULL;
    pthread_mutex_unlock(&intake->lock);
    return intake->stream != NULL;
}

bool intake_end(Intake *intake, int input, bool is_needed)
{
    const InputOrder *given = &intake->order->inputs[input];
    pthread_mutex_lock(&intake->lock);
    intake->incoming[input].is_open = false;
    bool is_whole =
        intake->copies_under_way == 0 && (given->kind != VALUE_INPUT || !is_needed ||
                                          intake->incoming[input].received == given->bytes);
    pthread_mutex_unlock(&intake->lock);
    return is_whole ? monitor_running(intake->monitor)
                    : monitor_fail_protocol(intake->monitor, rule_of(intake, input)->name);
}

uint64_t intake_rows(const Intake *intake)
{
    uint64_t rows = 0;
    for (int i = 0; i < MAX_INPUTS; i++)
        rows += has_rows(intake, i) ? intake->incoming[i].received : 0;
    return rows;
}
