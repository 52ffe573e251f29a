/* The SQL functions that report on devices, jobs and resident inputs. */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "commands/dbcommands.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "pg/arguments.h"
#include "pg/job.h"
#include "pg/settings.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"

#define MAX_STATUS_COLUMNS 12

PG_FUNCTION_INFO_V1(irregpu_list_devices);
PG_FUNCTION_INFO_V1(irregpu_list_jobs);
PG_FUNCTION_INFO_V1(irregpu_list_resident);
PG_FUNCTION_INFO_V1(irregpu_evict);
PG_FUNCTION_INFO_V1(irregpu_last_job);

static const char *const algorithm_names[ALGORITHM_COUNT] = {[ALGORITHM_SHORTEST_PATHS] = "graph"};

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

static Row resident_row(Message *message)
{
    const ResidentStatus *resident = &message->resident;
    Provenance from = resident->provenance;
    const char *database = get_database_name(from.database);
    Row row = {0};
    add_text(&row, database ? database : "", true);
    add(&row, ObjectIdGetDatum(from.relation),
        from.database == MyDatabaseId && OidIsValid(from.relation));
    add_text(&row, algorithm_names[Min(resident->algorithm, ALGORITHM_COUNT - 1)], true);
    add_text(&row, device_name(resident->device), true);
    add(&row, UInt64GetDatum(resident->rows), true);
    add(&row, UInt64GetDatum(resident->bytes), true);
    add(&row, UInt64GetDatum(resident->hits), true);
    add(&row, Int32GetDatum((int32)resident->jobs), true);
    add(&row, Float8GetDatum(resident->idle_ms), true);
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

Datum irregpu_list_resident(PG_FUNCTION_ARGS)
{
    Message request = message_make(MESSAGE_LIST_RESIDENTS);
    return return_list(fcinfo, &request, ONLY_IF_RUNNING, MESSAGE_RESIDENT, resident_row);
}

Datum irregpu_evict(PG_FUNCTION_ARGS)
{
    Message request = message_make(MESSAGE_EVICT);
    request.filter = (Provenance){MyDatabaseId, PG_NARGS() ? PG_GETARG_OID(0) : InvalidOid};
    if (PG_NARGS() && !OidIsValid(request.filter.relation))
        PG_RETURN_INT32(0);
    Message reply;
    Client *client = client_open(&request, &reply, ONLY_IF_RUNNING);
    int32 evicted = 0;
    for (; client && reply.type != MESSAGE_END; client_receive(client, &reply), evicted++)
        client_expect(&reply, MESSAGE_RESIDENT);
    if (client)
        client_close(client);
    PG_RETURN_INT32(evicted);
}

static Datum details_of(const JobSummary *job)
{
    StringInfo json = makeStringInfo();
    appendStringInfo(json, "{\"reader\": \"%s\", \"workers\": %d",
                     job->read_directly ? "direct" : "executor", job->workers);
    appendStringInfo(json, ", \"rows_read\": " UINT64_FORMAT ", \"rows_hashed\": " UINT64_FORMAT,
                     job->rows_sent, job->rows_hashed);
    appendStringInfo(json, ", \"fingerprint_ms\": %.3f", job->fingerprint_ms);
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
    add(&row, BoolGetDatum(job->report.resident), true);
    add(&row, Float8GetDatum(job->read_ms), true);
    add(&row, Float8GetDatum(job->report.build_ms), true);
    add(&row, Float8GetDatum(job->report.compute_ms), true);
    add(&row, details_of(job), true);

    TupleDesc type;
    get_call_result_type(fcinfo, NULL, &type);
    check_row_type(&row, type);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(type), row.values, row.nulls));
}
