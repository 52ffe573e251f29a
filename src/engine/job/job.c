/* A job's beginning and end. */
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "engine/device/devices.h"
#include "engine/job/job_internal.h"

bool job_fail_protocol(Job *job, const char *request)
{
    Error error = error_make(SQLSTATE_PROTOCOL_VIOLATION, "the engine got an invalid %s", request);
    return monitor_fail(job->monitor, &error);
}

static bool is_valid_shape(const RowShape *shape, int most_columns)
{
    if (shape->columns < 0 || shape->columns > most_columns)
        return false;
    RowShape rebuilt = {0};
    for (int column = 0; column < shape->columns; column++)
        shape_add(&rebuilt, shape->kinds[column] % CELL_KINDS);
    return memcmp(&rebuilt, shape, sizeof rebuilt) == 0;
}

static bool open_job(Job *job)
{
    const JobOrder *order = &job->order;
    if (order->algorithm >= ALGORITHM_COUNT || order->device_choice > FALL_BACK_ON_CPU ||
        !is_valid_shape(&order->input, MAX_COLUMNS) || order->output.columns == 0 ||
        !is_valid_shape(&order->output, MAX_RESULT_COLUMNS) || order->argument_bytes > INT32_MAX ||
        order->pattern_bytes > INT32_MAX || !algorithms[order->algorithm]->accepts(order))
        return job_fail_protocol(job, "job");
    Error error;
    if (order->device_choice == CHOOSE_GPU && !devices_pick_gpu(&error))
        return monitor_fail(job->monitor, &error);
    job->algorithm = algorithms[order->algorithm];
    job->choice = order->device_choice;
    job->device_kind = order->device_choice == CHOOSE_AUTO  ? DEVICE_KINDS
                       : order->device_choice == CHOOSE_GPU ? DEVICE_GPU
                                                            : DEVICE_CPU;
    job->input = (Input){.workspace = workspace_open(devices_cpu(), job->monitor),
                         .columns = order->input.columns};
    job->assignment.shape = &order->input;
    job->assignment.expected_rows = order->expected_rows;
    job->assignment.parameters = job->parameters;
    job->assignment.host = workspace_open(devices_cpu(), job->monitor);
    if (!job->input.workspace || !job->assignment.host)
        return false;
    job->arguments = workspace_allocate_zeroed(job->assignment.host, order->argument_bytes + 1);
    if (!job->arguments)
        return false;
    job->assignment.arguments = job->arguments;
    job->assignment.argument_bytes = order->argument_bytes;
    if (order->argument_bytes <= SHORT_ARGUMENT_BYTES) {
        memcpy(job->arguments, order->short_arguments, order->argument_bytes);
        job->arguments_received = order->argument_bytes;
    }
    return true;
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
    job->heap_slabs = NO_SLABS;
    memcpy(job->parameters, order->parameters, sizeof job->parameters);
    pthread_mutex_init(&job->input_lock, NULL);
    if (open_job(job))
        return job;
    *error = monitor_error(monitor);
    job_destroy(job);
    return NULL;
}

void job_destroy(Job *job)
{
    stream_destroy(job);
    input_release(&job->input);
    /* Closing waits for the device, which may still be reading the resident input. */
    workspace_close(job->input.workspace);
    workspace_close(job->heaps);
    workspace_close(job->assignment.host);
    resident_release(job->assignment.resident);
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

Failure job_failure(Job *job)
{
    Error error = monitor_error(job->monitor);
    return (Failure){error, job->order.device_choice == CHOOSE_AUTO &&
                                job->device_kind == DEVICE_GPU &&
                                strcmp(error.code, SQLSTATE_OUT_OF_MEMORY) == 0};
}
