#include "engine/job.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "engine/algorithm.h"
#include "engine/devices.h"

struct Job {
    _Alignas(max_align_t) char parameters[MAX_PARAMETER_BYTES];
    JobOrder order;
    const Algorithm *algorithm;
    Monitor *monitor;
    double began;

    /* Under `auto` the input stays on the CPU until it is large enough for a GPU to pay. */
    atomic_uint device_kind; /* DEVICE_KINDS until that is settled */
    pthread_mutex_t input_lock;
    Input input;
    atomic_uint copies_under_way;
    bool input_closed;
    Output output;
};

static bool fail_protocol(Job *job, const char *request)
{
    Error error = error_make(SQLSTATE_PROTOCOL_VIOLATION, "the engine got an invalid %s", request);
    return monitor_fail(job->monitor, &error);
}

static bool open_workspace(Job *job)
{
    Error error;
    DeviceChoice choice = job->order.device_choice;
    Device *device = choice == CHOOSE_GPU ? devices_pick_gpu(&error) : devices_cpu();
    if (!device)
        return monitor_fail(job->monitor, &error);
    job->device_kind = choice == CHOOSE_AUTO ? DEVICE_KINDS : device->status.kind;
    job->input.columns = (int)job->order.columns;
    job->input.workspace = workspace_open(device, job->monitor);
    return job->input.workspace != NULL;
}

Job *job_create(const JobOrder *order, Heartbeat heartbeat, void *context, Error *error)
{
    Job *job = calloc(1, sizeof *job);
    Monitor *monitor = job ? monitor_create(heartbeat, context) : NULL;
    if (!monitor) {
        *error = device_out_of_memory(devices_cpu(), sizeof *job);
        free(job);
        return NULL;
    }
    job->order = *order;
    job->monitor = monitor;
    job->began = clock_ms();
    memcpy(job->parameters, order->parameters, sizeof job->parameters);
    pthread_mutex_init(&job->input_lock, NULL);

    bool valid = order->algorithm < ALGORITHM_COUNT && order->device_choice <= CHOOSE_CPU &&
                 order->columns >= 1 && order->columns <= MAX_COLUMNS;
    if (!(valid ? open_workspace(job) : fail_protocol(job, "job"))) {
        *error = monitor_error(monitor);
        job_destroy(job);
        return NULL;
    }
    job->algorithm = algorithms[order->algorithm];
    return job;
}

static void discard(Input *input)
{
    input_release(input);
    workspace_close(input->workspace);
}

void job_destroy(Job *job)
{
    discard(&job->input);
    pthread_mutex_destroy(&job->input_lock);
    monitor_destroy(job->monitor);
    free(job);
}

Monitor *job_monitor(Job *job)
{
    return job->monitor;
}

JobStatus job_status(Job *job)
{
    return (JobStatus){job->order.owner, job->device_kind, monitor_progress(job->monitor),
                       clock_ms() - job->began};
}

static bool move_to_gpu_if_any(Job *job)
{
    Error no_gpu;
    Device *gpu = devices_pick_gpu(&no_gpu);
    job->device_kind = gpu ? DEVICE_GPU : DEVICE_CPU;
    if (!gpu)
        return true;

    Input moved = {.workspace = workspace_open(gpu, job->monitor), .columns = job->input.columns};
    bool done = moved.workspace != NULL;
    for (size_t i = 0; done && i < job->input.chunk_count; i++)
        done = input_append(&moved, &job->input.chunks[i]);
    discard(done ? &job->input : &moved);
    if (done)
        job->input = moved;
    return done;
}

static bool admit(Job *job, uint32_t more_rows)
{
    uint64_t rows = job->input.rows + more_rows;
    if (job->input_closed)
        return fail_protocol(job, "chunk");
    if (rows > job->algorithm->max_rows) {
        Error error =
            error_make(SQLSTATE_LIMIT_EXCEEDED, "the input has more than %" PRIu64 " rows",
                       job->algorithm->max_rows);
        error_hint(&error, "Pass a view of part of the table.");
        return monitor_fail(job->monitor, &error);
    }
    monitor_advance(job->monitor, (double)rows, job->order.expected_rows);
    return job->device_kind != DEVICE_KINDS || rows < job->algorithm->gpu_pays_from_rows ||
           move_to_gpu_if_any(job);
}

void job_add_chunk(Job *job, Buffer *buffer, const ChunkNote *note)
{
    int columns = (int)job->order.columns;
    if (note->slot >= SLOT_COUNT || note->rows == 0 || note->rows > slot_capacity(columns))
        fail_protocol(job, "chunk");
    if (!monitor_running(job->monitor))
        return;
    Chunk chunk = slot_chunk(buffer->memory, note->slot, columns, note->has_nulls);
    chunk.rows = note->rows;
    chunk.position = note->position;

    Chunk stored;
    pthread_mutex_lock(&job->input_lock);
    bool admitted = admit(job, chunk.rows);
    /* Readers copy side by side, but not while the input may still move to a GPU. */
    bool settled = job->device_kind != DEVICE_KINDS;
    if (admitted && !settled)
        input_append(&job->input, &chunk);
    bool copying = admitted && settled && input_make_room(&job->input, &chunk, &stored);
    job->copies_under_way += copying;
    Workspace *workspace = job->input.workspace;
    pthread_mutex_unlock(&job->input_lock);

    if (copying) {
        buffer_prepare_for(buffer, workspace_device(workspace));
        workspace_copy_rows(workspace, &stored, &chunk, 0, columns);
        job->copies_under_way--;
    }
}

static bool close_input(Job *job, uint64_t rows_sent)
{
    pthread_mutex_lock(&job->input_lock);
    bool whole = !job->input_closed && !job->copies_under_way && job->input.rows == rows_sent;
    job->input_closed = true;
    if (job->device_kind == DEVICE_KINDS)
        job->device_kind = DEVICE_CPU;
    pthread_mutex_unlock(&job->input_lock);
    return whole ? monitor_running(job->monitor) : fail_protocol(job, "request to run");
}

bool job_run(Job *job, uint64_t rows_sent, JobReport *report)
{
    if (!close_input(job, rows_sent))
        return false;
    Workspace *workspace = job->input.workspace;
    monitor_enter(job->monitor, PHASE_BUILD);
    bool done =
        input_seal(&job->input) && job->algorithm->run(&job->input, job->parameters, &job->output);
    monitor_enter(job->monitor, PHASE_RETURN);

    /* Only the result stays, however long a cursor takes to read it. */
    input_release(&job->input);
    workspace_release_all_but(workspace, done ? job->output.rows.values : NULL);
    if (!done) {
        job->output.rows = (Chunk){0};
        return false;
    }
    output_add_figure(&job->output, "peak_bytes", workspace_peak_bytes(workspace));
    *report = job->output.report;
    report->device = job->device_kind;
    report->build_ms = monitor_phase_ms(job->monitor, PHASE_BUILD);
    report->compute_ms = monitor_phase_ms(job->monitor, PHASE_COMPUTE);
    return true;
}

bool job_fetch(Job *job, Buffer *buffer, BatchNote *note)
{
    const Chunk *result = &job->output.rows;
    if (note->slot >= SLOT_COUNT || note->first_row >= result->rows)
        return fail_protocol(job, "request for rows");
    int columns = (int)job->output.report.columns;
    Chunk batch = slot_chunk(buffer->memory, note->slot, columns, true);
    batch.rows = note->rows = LESSER(batch.stride, result->rows - note->first_row);
    monitor_advance(job->monitor, (double)note->first_row, result->rows);
    buffer_prepare_for(buffer, workspace_device(job->input.workspace));
    return workspace_copy_rows(job->input.workspace, &batch, result, note->first_row, columns);
}

Failure job_failure(Job *job)
{
    Error error = monitor_error(job->monitor);
    return (Failure){error, job->order.device_choice == CHOOSE_AUTO &&
                                job->device_kind == DEVICE_GPU &&
                                strcmp(error.code, SQLSTATE_OUT_OF_MEMORY) == 0};
}
