/* The SQL functions that report on devices and jobs. */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "pg/arguments.h"
#include "pg/job.h"
#include "pg/settings.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/json.h"

#define MAX_STATUS_COLUMNS 12

PG_FUNCTION_INFO_V1(irregpu_list_devices);
PG_FUNCTION_INFO_V1(irregpu_list_jobs);
PG_FUNCTION_INFO_V1(irregpu_last_job);

typedef struct Row {
    int count;
    Datum values[MAX_STATUS_COLUMNS];
    bool nulls[MAX_STATUS_COLUMNS];
} Row;

static void add(Row *row, Datum value, bool known)
{
    row->values[row->count] = value;
    row->nulls[row->count++] = !known;
}

static void add_text(Row *row, const char *text, bool known)
{
    add(row, CStringGetTextDatum(text), known && *text);
}

static Row device_row(Message *message)
{
    DeviceStatus *device = &message->device;
    TERMINATE(device->name);
    TERMINATE(device->problem);
    bool usable = !device->problem[0];
    Row row = {0};
    add_text(&row, device_name(device->kind), true);
    add(&row, Int32GetDatum(device->ordinal), device->ordinal >= 0);
    add_text(&row, device->name, true);
    add(&row, BoolGetDatum(usable), true);
    add_text(&row, device->problem, true);
    add(&row, Int32GetDatum((int32)device->threads), device->kind == DEVICE_CPU);
    add(&row, UInt64GetDatum(device->memory_total), usable);
    add(&row, UInt64GetDatum(device->memory_limit), usable);
    add(&row, UInt64GetDatum(device->memory_used), usable);
    add(&row, UInt64GetDatum(device->memory_pooled), usable);
    return row;
}

static Row job_row(Message *message)
{
    JobStatus *job = &message->job;
    TERMINATE(job->owner.function);
    bool visible = has_privs_of_role(GetUserId(), job->owner.role) ||
                   has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
    Row row = {0};
    add(&row, Int32GetDatum(job->owner.pid), true);
    add_text(&row, job->owner.function, visible);
    add_text(&row, device_name(job->device), visible && job->device < DEVICE_KINDS);
    add_text(&row, phase_name(job->progress.phase), visible);
    add(&row, Float8GetDatum(job->progress.fraction), visible);
    add(&row, Float8GetDatum(job->elapsed_ms), visible);
    return row;
}

static void check_row_type(const Row *row, TupleDesc type)
{
    if (!type || type->natts != row->count)
        refuse_declaration();
}

static Datum return_list(FunctionCallInfo fcinfo, const Message *request, EngineNeed need,
                         MessageType item_type, Row (*make_row)(Message *))
{
    InitMaterializedSRF(fcinfo, 0);
    const ReturnSetInfo *result = (ReturnSetInfo *)fcinfo->resultinfo;
    Message reply;
    Client *client = client_open(request, &reply, need);
    if (!client)
        PG_RETURN_VOID();
    for (; reply.type != MESSAGE_END; client_receive(client, &reply)) {
        client_expect(&reply, item_type);
        Row row = make_row(&reply);
        check_row_type(&row, result->setDesc);
        tuplestore_putvalues(result->setResult, result->setDesc, row.values, row.nulls);
    }
    client_close(client);
    PG_RETURN_VOID();
}

Datum irregpu_list_devices(PG_FUNCTION_ARGS)
{
    Message request = message_make(MESSAGE_LIST_DEVICES);
    request.settings = settings_for_engine();
    return return_list(fcinfo, &request, START_ENGINE, MESSAGE_DEVICE, device_row);
}

Datum irregpu_list_jobs(PG_FUNCTION_ARGS)
{
    Message request = message_make(MESSAGE_LIST_JOBS);
    return return_list(fcinfo, &request, ONLY_IF_RUNNING, MESSAGE_JOB, job_row);
}

static Datum details_of(const JobSummary *job)
{
    StringInfo json = makeStringInfo();
    appendStringInfo(json,
                     "{\"reader\": \"%s\", \"workers\": %d, \"rows_read\": " UINT64_FORMAT
                     ", \"rows\": " UINT64_FORMAT,
                     job->read.direct ? "direct" : "executor", job->read.workers, job->read.rows,
                     job->report.rows);
    for (uint32_t i = 0; i < job->report.figure_count; i++) {
        appendStringInfoString(json, ", ");
        escape_json(json, job->report.figures[i].name);
        appendStringInfo(json, ": " INT64_FORMAT, job->report.figures[i].value);
    }
    appendStringInfoChar(json, '}');
    return DirectFunctionCall1(jsonb_in, CStringGetDatum(json->data));
}

Datum irregpu_last_job(PG_FUNCTION_ARGS)
{
    const JobSummary *job = job_last();
    if (!job)
        PG_RETURN_NULL();
    Row row = {0};
    add_text(&row, job->function, true);
    add_text(&row, device_name(job->report.device), true);
    add_text(&row, job->report.method, true);
    add(&row, BoolGetDatum(false), true); /* resident: every job reads its input */
    add(&row, Float8GetDatum(job->read_ms), true);
    add(&row, Float8GetDatum(job->report.build_ms), true);
    add(&row, Float8GetDatum(job->report.compute_ms), true);
    add(&row, details_of(job), true);

    TupleDesc type;
    get_call_result_type(fcinfo, NULL, &type);
    check_row_type(&row, type);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(type), row.values, row.nulls));
}
