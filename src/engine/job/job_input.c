/* A job's way in: taking rows and arguments, choosing the device, finding or building the input. */
#include <inttypes.h>
#include <string.h>

#include "engine/device/devices.h"
#include "engine/job/job_internal.h"

static void discard(Input *input)
{
    input_release(input);
    workspace_close(input->workspace);
}

static bool move_input(Job *job, Device *device)
{
    job->device_kind = device->status.kind;
    if (device == workspace_device(job->input.workspace))
        return true;
    Input moved = {.workspace = workspace_open(device, job->monitor),
                   .columns = job->input.columns};
    bool done = moved.workspace != NULL;
    for (size_t i = 0; done && i < job->input.chunk_count; i++)
        done = input_append(&moved, &job->input.chunks[i]);
    discard(done ? &job->input : &moved);
    if (done)
        job->input = moved;
    return done;
}

static bool place_input(Job *job, uint64_t rows)
{
    DeviceChoice choice = job->choice;
    bool wants_gpu = choice == CHOOSE_GPU ||
                     (choice == CHOOSE_AUTO && rows >= job->algorithm->gpu_pays_from_rows);
    Error error;
    Device *gpu = wants_gpu ? devices_pick_gpu(&error) : NULL;
    if (!gpu && choice == CHOOSE_GPU)
        return monitor_fail(job->monitor, &error);
    job->input_placed = true;
    return move_input(job, gpu ? gpu : devices_cpu());
}

static bool unpacks(const Job *job)
{
    return !job->algorithm->take_rows &&
           (shape_has_heap(&job->order.input) || job->algorithm->unpacks_numbers);
}

bool job_admit_rows(Job *job, uint64_t rows)
{
    if (rows <= job->algorithm->max_rows)
        return true;
    return monitor_refuse(job->monitor, SQLSTATE_LIMIT_EXCEEDED,
                          "Pass a view of part of the table.",
                          "the input has more than %" PRIu64 " rows", job->algorithm->max_rows);
}

static bool admit(Job *job, uint32_t more_rows)
{
    uint64_t rows = job->input.rows + more_rows;
    if (job->input_closed || job->algorithm->take_rows)
        return job_fail_protocol(job, "chunk");
    if (!job_admit_rows(job, rows))
        return false;
    monitor_advance(job->monitor, (double)rows, job->order.expected_rows);
    /* Unpacking is done on the host first, and a small input may stay small. */
    bool undecided =
        unpacks(job) || (job->choice == CHOOSE_AUTO && rows < job->algorithm->gpu_pays_from_rows);
    return job->input_placed || undecided || place_input(job, rows);
}

void job_add_chunk(Job *job, Buffer *buffer, const ChunkNote *note)
{
    const RowShape *shape = &job->order.input;
    if (shape->columns == 0) {
        job_fail_protocol(job, "chunk");
        return;
    }
    Chunk chunk = slot_chunk(buffer->memory, note->slot % SLOT_COUNT, shape, note->has_nulls);
    chunk.rows = note->rows;
    chunk.position = note->position;
    if (note->slot >= SLOT_COUNT || chunk.rows == 0 || chunk.rows > chunk.stride ||
        note->heap_bytes > SLOT_HEAP_BYTES)
        job_fail_protocol(job, "chunk");
    if (!monitor_running(job->monitor))
        return;
    if (job->stream) {
        stream_add_chunk(job, &chunk, slot_heap(buffer->memory, note->slot), note->heap_bytes);
        return;
    }

    Chunk stored;
    pthread_mutex_lock(&job->input_lock);
    bool has_heap = shape_has_heap(shape);
    bool admitted = admit(job, chunk.rows) && (!has_heap || job_open_heaps(job));
    /* Readers copy side by side, but not while the next chunk may move the input. */
    bool stays = job->input_placed || unpacks(job);
    if (admitted && !stays)
        input_append(&job->input, &chunk);
    bool copying = admitted && stays && input_make_room(&job->input, &chunk, &stored);
    job->copies_under_way += copying;
    Workspace *workspace = job->input.workspace;
    pthread_mutex_unlock(&job->input_lock);

    if (copying) {
        buffer_prepare_for(buffer, workspace_device(workspace));
        workspace_copy_rows(workspace, &stored, &chunk, 0, shape->columns);
        if (has_heap)
            job_keep_heap(job, &stored, slot_heap(buffer->memory, note->slot), note->heap_bytes,
                          NULL);
        job->copies_under_way--;
    }
}

void job_add_arguments(Job *job, const Buffer *buffer, uint32_t bytes)
{
    if (bytes > BUFFER_BYTES || bytes > job->order.argument_bytes - job->arguments_received) {
        job_fail_protocol(job, "argument");
        return;
    }
    memcpy(job->arguments + job->arguments_received, buffer->memory, bytes);
    job->arguments_received += bytes;
}

void job_add_pattern(Job *job, const Buffer *buffer, uint32_t bytes)
{
    if (bytes > BUFFER_BYTES || bytes > job->order.pattern_bytes - job->pattern_received) {
        job_fail_protocol(job, "pattern");
        return;
    }
    if (!job->pattern)
        job->pattern = workspace_allocate(job->assignment.host, job->order.pattern_bytes);
    if (job->pattern)
        memcpy(job->pattern + job->pattern_received, buffer->memory, bytes);
    job->pattern_received += bytes;
}

static bool unpack_arguments(Job *job)
{
    const Algorithm *algorithm = job->algorithm;
    if (!algorithm->unpack_arguments || job->arguments_unpacked)
        return true;
    job->arguments_unpacked = true;
    if (job->arguments_received != job->order.argument_bytes)
        return job_fail_protocol(job, "argument");
    if (!algorithm->unpack_arguments(&job->assignment))
        return false;
    Error why;
    if (job->choice == CHOOSE_AUTO)
        job->choice =
            job->assignment.unpacked_rows >= algorithm->gpu_pays_from_rows && devices_pick_gpu(&why)
                ? CHOOSE_GPU
                : CHOOSE_CPU;
    return true;
}

/* Algorithms that build alike share their resident inputs. */
static AlgorithmId first_builder(const Job *job)
{
    AlgorithmId first = 0;
    while (algorithms[first]->build != job->algorithm->build)
        first++;
    return first;
}

static bool acquire(Job *job, const ResidentKey *key)
{
    if (!unpack_arguments(job))
        return false;
    /* Waiting for another job to build the input counts as building it. */
    monitor_enter(job->monitor, PHASE_BUILD);
    Wish wish = {key, first_builder(job), job->choice, job->algorithm->gpu_pays_from_rows};
    job->assignment.resident = resident_acquire(&wish, job->monitor);
    return job->assignment.resident != NULL;
}

bool job_find_input(Job *job, const ResidentKey *key, bool *found)
{
    if (job->assignment.resident)
        return job_fail_protocol(job, "key");
    if (!monitor_running(job->monitor) || !acquire(job, key))
        return false;
    monitor_enter(job->monitor, PHASE_READ);
    *found = resident_data(job->assignment.resident) != NULL;
    return true;
}

static bool unpack_heaps(Job *job, Built *built)
{
    Assignment *assignment = &job->assignment;
    if (assignment->shape->counts[CELL_TEXT] > 0) {
        if (!dictionary_encode(&job->input, assignment->shape, assignment->host,
                               &built->dictionary))
            return false;
        assignment->dictionary = &built->dictionary;
    }
    input_put_in_order(&job->input);
    if (job->algorithm->unpack && !job->algorithm->unpack(assignment, &job->input))
        return false;
    workspace_close(job->heaps);
    job->heaps = NULL;
    return true;
}

static bool build_input(Job *job)
{
    Assignment *assignment = &job->assignment;
    if (job->pattern_received != job->order.pattern_bytes)
        return job_fail_protocol(job, "request to run");
    assignment->pattern = job->pattern;
    assignment->pattern_bytes = job->pattern_received;
    Workspace *own = assignment->host;
    Workspace *lasting = assignment->host = workspace_open(devices_cpu(), job->monitor);
    Built *built = lasting ? ALLOCATE_ZEROED(lasting, Built, 1) : NULL;
    uint64_t rows = job->input.rows;
    if (built && (!unpacks(job) || unpack_heaps(job, built)) &&
        (job->input_placed ||
         place_input(job, assignment->unpacked_rows ? assignment->unpacked_rows : rows)) &&
        input_seal(&job->input)) {
        assignment->device = job->input.workspace;
        built->data = job->algorithm->build(assignment, &job->input);
    }
    bool done = built && built->data;
    if (done) {
        resident_keep(assignment->resident, assignment->device);
        resident_keep(assignment->resident, lasting);
        resident_publish(assignment->resident, workspace_device(assignment->device), built, rows);
    }
    workspace_close(lasting);
    RELEASE(own, job->pattern);
    assignment->host = own;
    return done;
}

static bool use_resident_input(Job *job)
{
    Assignment *assignment = &job->assignment;
    input_release(&job->input);
    workspace_close(job->heaps);
    job->heaps = NULL;
    if (!move_input(job, resident_device(assignment->resident)))
        return false;
    const Built *built = resident_data(assignment->resident);
    assignment->device = job->input.workspace;
    assignment->dictionary =
        unpacks(job) && assignment->shape->counts[CELL_TEXT] ? &built->dictionary : NULL;
    assignment->report.resident = true;
    return true;
}

bool job_finish_input(Job *job, uint64_t rows_sent)
{
    pthread_mutex_lock(&job->input_lock);
    bool whole = !job->input_closed && !job->copies_under_way && job->input.rows == rows_sent &&
                 job->arguments_received == job->order.argument_bytes;
    job->input_closed = true;
    pthread_mutex_unlock(&job->input_lock);
    if (!whole)
        job_fail_protocol(job, "request to run");
    if (!monitor_running(job->monitor) || (!job->assignment.resident && !acquire(job, NULL)))
        return false;
    monitor_enter(job->monitor, PHASE_BUILD);
    return resident_data(job->assignment.resident) ? use_resident_input(job) : build_input(job);
}
