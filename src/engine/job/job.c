/*
 * The course of a job. It waits for its turn and takes in its inputs. Those that are not to be
 * prepared come first, and the algorithm estimates its work from them. That, and what is found
 * resident, settles the device. What was not found is then prepared, and the algorithm runs.
 */
#include "engine/job/job.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "engine/algorithm/prepared.h"
#include "engine/device/devices.h"
#include "engine/job/orders.h"
#include "engine/job/output.h"

/* An algorithm states the least memory that it needs, and usually takes more. */
#define CLAIM_PER_LEAST_BYTE 1.5

typedef enum Stage { RECEIVING, ESTIMATED, STREAMING, RETURNING } Stage;

struct Job {
    JobOrder order;
    const Algorithm *algorithm;
    Monitor *monitor;
    double began;
    Stage stage;
    Placement placement;
    Assignment assignment;
    Intake intake;
    Lookup lookup;
    Output output;
};

_Static_assert(offsetof(JobOrder, parameters) % sizeof(Value) == 0, "they are read in place");

Job *job_create(const JobOrder *order, Heartbeat heartbeat, void *context)
{
    Job *job = calloc(1, sizeof *job);
    Monitor *monitor = job ? monitor_create(heartbeat, context) : NULL;
    Account *account = monitor ? account_open(order->owner, &order->retry, monitor) : NULL;
    if (!account) {
        monitor_destroy(monitor);
        free(job);
        return NULL;
    }
    job->order = *order;
    job->algorithm = algorithm_for(order);
    if (job->algorithm)
        job->placement = placement_of(job->algorithm, order);
    job->monitor = monitor;
    job->began = clock_ms();
    job->assignment.parameters = job->order.parameters;
    job->assignment.account = account;
    job->assignment.is_frugal = order->retry.is_frugal;
    job->assignment.has_other_encoding = order->has_other_encoding;
    job->assignment.algorithm = order->algorithm;
    job->intake = (Intake){&job->order, &job->assignment, &job->placement, monitor,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    job->lookup.intake = &job->intake;
    job->output = (Output){&job->order.output, .assignment = &job->assignment};
    return job;
}

void job_destroy(Job *job)
{
    monitor_cancel(job->monitor);
    account_begin_work(job->assignment.account);
    /* Closing waits for the device, which may still be reading the resident inputs. */
    intake_close(&job->intake);
    workspace_close(job->assignment.host);
    account_close(job->assignment.account);
    monitor_destroy(job->monitor);
    free(job);
}

/* A job whose input may be resident claims nothing, since it would then need almost none. */
static bool wait_for_turn(Job *job)
{
    const Retry *retry = &job->order.retry;
    Placement expected = job->placement;
    double claim = 0;
    for (int i = 0; i < MAX_INPUTS; i++) {
        const InputOrder *given = &job->order.inputs[i];
        const InputRule *rule = &job->algorithm->inputs[i];
        if (given->kind != ROW_INPUT || !given->has_known_size || rule->prepared_as)
            continue;
        double rows = LESSER(given->expected_rows, (double)rule->max_rows);
        double cells = rows * given->shape.columns;
        expected.work = i == 0 && !expected.knows_work ? (uint64_t)rows : expected.work;
        claim += CLAIM_PER_LEAST_BYTE *
                 (cells * sizeof(Value) + placement_working_bytes(&expected, rows) * (i == 0));
    }
    if (retry->claim > 0)
        expected.choice = retry->device_kind == DEVICE_GPU ? CHOOSE_GPU : CHOOSE_CPU;
    Error error;
    Device *device = placement_choose(&expected, NULL, &error);
    if (!device)
        return monitor_fail(job->monitor, &error);
    claim = LESSER(retry->claim > 0 ? (double)retry->claim : claim, (double)device_limit(device));
    return account_admit(job->assignment.account, device, (uint64_t)claim, retry->waits_for_idle,
                         job->placement.choice == CHOOSE_AUTO);
}

bool job_admit(Job *job)
{
    if (!job->algorithm)
        return monitor_fail_protocol(job->monitor, "job");
    return wait_for_turn(job) &&
           (job->assignment.host = workspace_open(devices_cpu(), job->monitor)) &&
           intake_open(&job->intake);
}

void job_describe_inputs(const Job *job, Welcome *welcome)
{
    for (int i = 0; i < MAX_INPUTS; i++) {
        welcome->prepared_inputs |= (job->algorithm->inputs[i].prepared_as != NULL) << i;
        welcome->streamed_inputs |= (job->algorithm->inputs[i].form == STREAMED_ROWS) << i;
    }
}

static bool comes_first(const InputRule *rule)
{
    return rule->form != STREAMED_ROWS && !rule->prepared_as;
}

static bool estimate(Job *job)
{
    const Algorithm *algorithm = job->algorithm;
    Assignment *assignment = &job->assignment;
    monitor_enter(job->monitor, PHASE_BUILD);
    if (job->stage != RECEIVING)
        return true;
    job->stage = ESTIMATED;
    for (int i = 0; i < MAX_INPUTS; i++)
        if (comes_first(&algorithm->inputs[i]) &&
            !(intake_end(&job->intake, i, true) &&
              number_text(&assignment->inputs[i], assignment->host)))
            return false;
    uint64_t work = job->placement.work;
    if (algorithm->estimate && !algorithm->estimate(assignment, &work))
        return false;
    for (int i = 0; i < MAX_INPUTS; i++)
        if (comes_first(&algorithm->inputs[i]))
            heaps_close(job->intake.incoming[i].heaps);
    pthread_mutex_lock(&job->intake.lock);
    job->placement.work = algorithm->estimate ? work : job->placement.work;
    job->placement.knows_work |= algorithm->estimate != NULL;
    pthread_mutex_unlock(&job->intake.lock);
    monitor_enter(job->monitor, PHASE_BUILD);
    return true;
}

/* Waiting for another job to prepare the input counts as building it. */
bool job_find_input(Job *job, const ResidentKey *key, Buffer *buffer, bool *found)
{
    if (key->input >= MAX_INPUTS || !job->algorithm->inputs[key->input].prepared_as ||
        job->assignment.residents[key->input] || job->stage > ESTIMATED)
        return monitor_fail_protocol(job->monitor, "key");
    if (!monitor_running(job->monitor) || !estimate(job) ||
        !lookup_input(&job->lookup, (int)key->input, key))
        return false;
    monitor_enter(job->monitor, PHASE_READ);
    *found = resident_thing(job->assignment.residents[key->input]) != NULL;
    return *found || lookup_parts(&job->lookup, key, buffer->memory);
}

/* Whether the order has brought every input, but for some rows that are to be prepared. */
static bool lacks_only_prepared_rows(const Job *job)
{
    bool lacks_any = false;
    for (int i = 0; i < MAX_INPUTS; i++) {
        const InputOrder *given = &job->order.inputs[i];
        const InputRule *rule = &job->algorithm->inputs[i];
        bool has_come =
            given->kind == NO_INPUT ||
            (given->kind == VALUE_INPUT && given->bytes <= SHORT_VALUE_BYTES && !rule->prepared_as);
        bool has_key = given->kind == ROW_INPUT && rule->prepared_as;
        if (rule->form == STREAMED_ROWS || !(has_come || has_key))
            return false;
        lacks_any |= has_key;
    }
    return lacks_any;
}

bool job_find_ahead(Job *job, bool *has_all_inputs)
{
    *has_all_inputs = false;
    if (!job->order.has_key_ahead)
        return true;
    if (!lacks_only_prepared_rows(job))
        return monitor_fail_protocol(job->monitor, "key");
    if (!estimate(job) || !lookup_all_or_none(&job->lookup, job->order.keys_ahead, has_all_inputs))
        return false;
    monitor_enter(job->monitor, PHASE_READ);
    return true;
}

static bool is_to_be_prepared(const Job *job, int input)
{
    return job->algorithm->inputs[input].prepared_as && job->order.inputs[input].kind != NO_INPUT;
}

static bool has_found_all(const Job *job)
{
    int wanted = 0;
    int found = 0;
    for (int i = 0; i < MAX_INPUTS; i++) {
        const Resident *resident = job->assignment.residents[i];
        wanted += is_to_be_prepared(job, i);
        found += is_to_be_prepared(job, i) && resident && resident_thing(resident);
    }
    return wanted > 0 && found == wanted;
}

static bool prepare(Job *job, int place)
{
    Assignment *assignment = &job->assignment;
    Input *input = &assignment->inputs[place];
    if (!assignment->residents[place] && !lookup_input(&job->lookup, place, NULL))
        return false;
    Resident *resident = assignment->residents[place];
    if (!intake_end(&job->intake, place, !resident_thing(resident)))
        return false;
    Incoming *incoming = &job->intake.incoming[place];
    Workspace *device = resident_thing(resident) ? NULL : intake_place(&job->intake, place);
    if (device)
        lookup_prepare(&job->lookup, place, device);
    input_release(input);
    heaps_close(incoming->heaps);
    RELEASE(assignment->host, incoming->value);
    if (!resident_thing(resident))
        return false;
    assignment->prepared[place] = resident_thing(resident)->data;
    input->dictionary = resident_thing(resident)->dictionary;
    return true;
}

static bool start(Job *job)
{
    const Algorithm *algorithm = job->algorithm;
    Assignment *assignment = &job->assignment;
    if (!monitor_running(job->monitor) || !estimate(job))
        return false;
    assignment->report.resident = has_found_all(job);
    for (int i = 0; i < MAX_INPUTS; i++)
        if (is_to_be_prepared(job, i) && !prepare(job, i))
            return false;
    if (!(assignment->device = intake_place(&job->intake, MAX_INPUTS)))
        return false;
    for (int i = 0; i < MAX_INPUTS; i++)
        if (algorithm->inputs[i].form == DEVICE_ROWS && comes_first(&algorithm->inputs[i]) &&
            !(input_move(&assignment->inputs[i], assignment->device) &&
              input_seal(&assignment->inputs[i])))
            return false;
    assignment->on_cpu = job->intake.shared.on_host;
    assignment->may_leave_gpu = job->placement.choice == CHOOSE_AUTO;
    return (job->output.result = algorithm->run(assignment)) != NULL;
}

/* MAX_INPUTS if the algorithm streams none. */
static int streamed_input(const Job *job)
{
    int input = 0;
    while (input < MAX_INPUTS && job->algorithm->inputs[input].form != STREAMED_ROWS)
        input++;
    return input;
}

bool job_open_stream(Job *job)
{
    if (job->stage > ESTIMATED || streamed_input(job) == MAX_INPUTS)
        return monitor_fail_protocol(job->monitor, "stream");
    if (!start(job))
        return false;
    job->stage = STREAMING;
    monitor_enter(job->monitor, PHASE_COMPUTE);
    return intake_open_stream(&job->intake, streamed_input(job), job->output.result);
}

bool job_run(Job *job, uint64_t rows_sent, Buffer *buffer, Batch *first)
{
    bool streams = streamed_input(job) < MAX_INPUTS;
    if (streams ? job->stage != STREAMING : job->stage > ESTIMATED)
        return monitor_fail_protocol(job->monitor, "request to run");
    for (int i = 0; i < MAX_INPUTS; i++)
        intake_end(&job->intake, i, false);
    if (intake_rows(&job->intake) != rows_sent)
        monitor_fail_protocol(job->monitor, "number of rows");
    if (streams && monitor_running(job->monitor))
        stream_close(job->intake.stream);
    if (!monitor_running(job->monitor) ||
        !(streams ? job->output.result->end_rows(job->output.result) : start(job)))
        return false;
    job->stage = RETURNING;
    if (!job_fetch(job, buffer, (Fetch){0, 0}, first))
        return false;
    account_commit(job->assignment.account);
    memcpy(first->notices, job->assignment.notices, sizeof first->notices);
    return true;
}

bool job_fetch(Job *job, Buffer *buffer, Fetch fetch, Batch *batch)
{
    if (job->stage != RETURNING || fetch.slot >= SLOT_COUNT)
        return monitor_fail_protocol(job->monitor, "request for rows");
    if (!output_fetch(&job->output, buffer, fetch, batch))
        return false;
    Assignment *assignment = &job->assignment;
    DeviceKind kind = workspace_device(assignment->device)->status.kind;
    batch->peak_bytes = account_peak_bytes(assignment->account, kind);
    assignment_set_detail(assignment, "peak_bytes", batch->peak_bytes);
    if (kind == DEVICE_GPU) {
        uint64_t host_bytes = account_peak_bytes(assignment->account, DEVICE_CPU);
        assignment_set_detail(assignment, "host_peak_bytes", host_bytes);
        batch->peak_bytes += host_bytes;
    }
    batch->report = assignment->report;
    batch->report.device = kind;
    batch->report.build_ms = monitor_phase_ms(job->monitor, PHASE_BUILD);
    batch->report.compute_ms = monitor_phase_ms(job->monitor, PHASE_COMPUTE);
    return true;
}

Monitor *job_monitor(Job *job)
{
    return job->monitor;
}

Account *job_account(Job *job)
{
    return job->assignment.account;
}

Intake *job_intake(Job *job)
{
    return &job->intake;
}

Lookup *job_lookup(Job *job)
{
    return &job->lookup;
}

JobStatus job_status(Job *job)
{
    const Device *device = job->placement.device;
    DeviceChoice choice = job->placement.choice;
    DeviceKind kind = device                  ? device->status.kind
                      : choice == CHOOSE_AUTO ? DEVICE_KINDS
                      : choice == CHOOSE_GPU  ? DEVICE_GPU
                                              : DEVICE_CPU;
    return (JobStatus){job->order.owner, kind, monitor_progress(job->monitor),
                       clock_ms() - job->began};
}

Failure job_failure(Job *job)
{
    Failure failure = {.error = monitor_error(job->monitor)};
    bool gave_way = account_fail(job->assignment.account, &failure.retry);
    if (strcmp(failure.error.code, SQLSTATE_OUT_OF_MEMORY) != 0)
        return failure;
    /* A base or an index takes memory too, so a job may fit without. */
    bool was_frugal = job->order.retry.is_frugal;
    bool may_save = job->lookup.has_used_base ||
                    ((job->assignment.index || job->assignment.has_awaited_index) && !was_frugal);
    failure.retry.is_frugal = was_frugal || (may_save && !gave_way);
    if (gave_way || may_save)
        failure.remedy = RUN_AGAIN;
    else if (job->placement.choice == CHOOSE_AUTO && job_status(job).device == DEVICE_GPU)
        failure.remedy = RUN_ON_CPU;
    return failure;
}
