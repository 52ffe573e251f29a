#include "postgres.h"

#include "common/clock.h"
#include "miscadmin.h"
#include "pg/job.h"
#include "pg/row_stream.h"
#include "pg/settings.h"
#include "utils/memutils.h"

static JobSummary last_job;

const JobSummary *job_last(void)
{
    return last_job.function ? &last_job : NULL;
}

const char *device_name(uint32_t kind)
{
    return kind == DEVICE_GPU ? "gpu" : "cpu";
}

static Message order_for(const JobRequest *request, DeviceChoice choice, double expected_rows)
{
    Message message = message_make(MESSAGE_OPEN_JOB);
    JobOrder *order = &message.order;
    order->settings = settings_for_engine();
    order->owner.pid = MyProcPid;
    order->owner.role = GetUserId();
    strlcpy(order->owner.function, request->function, sizeof order->owner.function);
    order->algorithm = request->algorithm;
    order->device_choice = choice;
    order->columns = request->columns->count;
    order->expected_rows = expected_rows;
    memcpy(order->parameters, request->parameters, request->parameter_bytes);
    return message;
}

static void await_result(Client *client, uint64_t rows, ProgressNotices *notices, Message *reply)
{
    Message run = message_make(MESSAGE_RUN);
    run.rows_sent = rows;
    client_send(client, &run);
    for (client_receive(client, reply); reply->type == MESSAGE_PROGRESS;
         client_receive(client, reply))
        progress_notice(notices, reply->progress);
}

/* Leaves DONE or FAILED in `reply`. What it needs only meanwhile goes in `scratch`. */
static Client *attempt(const JobRequest *request, DeviceChoice choice, MemoryContext scratch,
                       JobSummary *summary, Message *reply)
{
    ProgressNotices notices = progress_start(request->function);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    Reader reader = reader_open(request->relation, request->columns);
    Message order = order_for(request, choice, reader.expected_rows);
    MemoryContextSwitchTo(caller);

    Client *client = client_open(&order, reply, START_ENGINE);
    client_expect(reply, MESSAGE_READY);

    MemoryContextSwitchTo(scratch);
    double began = clock_ms();
    ChunkWriter writer = chunk_writer_start(client, request->columns, &notices);
    summary->read = reader_run(&reader, &writer, reply->job_id);
    summary->read_ms = clock_ms() - began;
    await_result(client, summary->read.rows, &notices, reply);
    MemoryContextSwitchTo(caller);
    return client;
}

static void check_report(JobReport *report)
{
    client_check(report->columns >= 1 && report->columns <= MAX_COLUMNS &&
                 report->rows <= PG_INT64_MAX && report->figure_count <= MAX_FIGURES);
    TERMINATE(report->method);
    for (uint32_t i = 0; i < report->figure_count; i++)
        TERMINATE(report->figures[i].name);
}

RowStream *job_run(const JobRequest *request)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu job", ALLOCSET_DEFAULT_SIZES);
    JobSummary summary = {.function = request->function};
    Message reply;
    Client *client = attempt(request, irregpu_device, scratch, &summary, &reply);
    if (reply.type == MESSAGE_FAILED && reply.failure.cpu_may_succeed) {
        client_close(client);
        client = attempt(request, CHOOSE_CPU, scratch, &summary, &reply);
    }
    MemoryContextDelete(scratch);
    client_expect(&reply, MESSAGE_DONE);
    check_report(&reply.report);
    if (reply.report.notice.message[0])
        client_report(NOTICE, &reply.report.notice);

    summary.report = reply.report;
    last_job = summary;
    return row_stream_open(client, &summary);
}
