/* The SQL functions that report on devices, jobs and resident inputs. */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "catalog/pg_proc.h"
#include "commands/dbcommands.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "pg/connection/settings.h"
#include "pg/job/row_stream.h"
#include "pg/rows/result_row.h"
#include "pg/sql_function.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

static Row device_row(Message *message)
{
    DeviceStatus *device = &message->device;
    TERMINATE(device->name);
    TERMINATE(device->problem);
    bool usable = !device->problem[0];
    Row row = {0};
    row_add_name(&row, device_name(device->kind));
    row_add(&row, Int32GetDatum(device->ordinal), device->ordinal >= 0);
    row_add_name(&row, device->name);
    row_add(&row, BoolGetDatum(usable), true);
    row_add_name(&row, device->problem);
    row_add(&row, Int32GetDatum((int32)device->threads), device->kind == DEVICE_CPU);
    row_add(&row, UInt64GetDatum(device->memory_total), usable);
    row_add(&row, UInt64GetDatum(device->memory_limit), usable);
    /* The memory that a job takes tells how many rows it has read. */
    bool visible = usable && has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
    row_add(&row, UInt64GetDatum(device->memory_used), visible);
    row_add(&row, UInt64GetDatum(device->memory_pooled), visible);
    return row;
}

static bool may_see_jobs_of(Oid role)
{
    return has_privs_of_role(GetUserId(), role) ||
           has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
}

static Row job_row(Message *message)
{
    JobStatus *job = &message->job;
    TERMINATE(job->owner.function);
    bool visible = may_see_jobs_of(job->owner.role);
    Row row = {0};
    row_add(&row, Int32GetDatum(job->owner.pid), true);
    row_add_name(&row, visible ? job->owner.function : NULL);
    row_add_name(&row, visible && job->device < DEVICE_KINDS ? device_name(job->device) : NULL);
    row_add_name(&row, visible ? phase_name(job->progress.phase) : NULL);
    row_add(&row, Float8GetDatum(job->progress.fraction), visible);
    row_add(&row, Float8GetDatum(job->elapsed_ms), visible);
    return row;
}

static Row resident_row(Message *message)
{
    ResidentStatus *resident = &message->resident;
    TERMINATE(resident->type);
    Provenance from = resident->provenance;
    const char *database = get_database_name(from.database);
    Row row = {0};
    row_add_name(&row, database);
    row_add(&row, ObjectIdGetDatum(from.relation),
            from.database == MyDatabaseId && OidIsValid(from.relation));
    row_add_name(&row, resident->type);
    row_add_name(&row, device_name(resident->device));
    row_add(&row, UInt64GetDatum(resident->rows), true);
    row_add(&row, UInt64GetDatum(resident->bytes[DEVICE_CPU] + resident->bytes[DEVICE_GPU]), true);
    row_add(&row, UInt64GetDatum(resident->hits), true);
    row_add(&row, Int32GetDatum((int32)resident->jobs), true);
    row_add(&row, Float8GetDatum(resident->idle_ms), true);
    return row;
}

static Row described_resident_row(Message *message)
{
    static const char *const states[] = {[INDEX_BUILDING] = "building",
                                         [INDEX_READY] = "ready",
                                         [INDEX_OUTDATED] = "outdated",
                                         [INDEX_UNSUITABLE] = "unsuitable"};
    const ResidentStatus *resident = &message->resident;
    const char *state =
        resident->index_state < lengthof(states) ? states[resident->index_state] : NULL;
    Row row = resident_row(message);
    row_add(&row, UInt64GetDatum(resident->bytes[DEVICE_CPU]), true);
    row_add(&row, UInt64GetDatum(resident->bytes[DEVICE_GPU]), true);
    row_add_name(&row, state);
    row_add(&row, Float8GetDatum(resident->index_progress), state != NULL);
    return row;
}

static Datum return_list(FunctionCallInfo fcinfo, const Message *request, EngineNeed need,
                         MessageType item_type, Row (*make_row)(Message *))
{
    InitMaterializedSRF(fcinfo, 0);
    Message reply;
    Client *client = client_open(request, &reply, need);
    if (!client)
        PG_RETURN_VOID();
    for (; reply.type != MESSAGE_END; client_receive(client, &reply)) {
        client_expect(&reply, item_type);
        Row row = make_row(&reply);
        row_store(fcinfo, &row);
    }
    client_close(client);
    PG_RETURN_VOID();
}

SQL_FUNCTION(irregpu_list_devices)
{
    Message request = message_make(MESSAGE_LIST_DEVICES);
    request.settings = settings_for_engine();
    return return_list(fcinfo, &request, START_ENGINE, MESSAGE_DEVICE, device_row);
}

SQL_FUNCTION(irregpu_list_jobs)
{
    Message request = message_make(MESSAGE_LIST_JOBS);
    return return_list(fcinfo, &request, ONLY_IF_RUNNING, MESSAGE_JOB, job_row);
}

SQL_FUNCTION(irregpu_list_resident)
{
    Message request = message_make(MESSAGE_LIST_RESIDENTS);
    return return_list(fcinfo, &request, ONLY_IF_RUNNING, MESSAGE_RESIDENT, resident_row);
}

/* The view is opened to a role by granting it irregpu_list_resident, so that decides here too. */
SQL_FUNCTION(irregpu_describe_resident)
{
    const char *name = "irregpu_list_resident";
    Oid guard = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                                PointerGetDatum(buildoidvector(NULL, 0)),
                                ObjectIdGetDatum(get_func_namespace(fcinfo->flinfo->fn_oid)));
    if (!OidIsValid(guard) ||
        !DatumGetBool(DirectFunctionCall2(has_function_privilege_id, ObjectIdGetDatum(guard),
                                          CStringGetTextDatum("EXECUTE"))))
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, name);
    Message request = message_make(MESSAGE_LIST_RESIDENTS);
    return return_list(fcinfo, &request, ONLY_IF_RUNNING, MESSAGE_RESIDENT, described_resident_row);
}

SQL_FUNCTION(irregpu_evict)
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
    appendStringInfo(json, "{\"reader\": \"%s\", \"workers\": %d", job->reader, job->workers);
    appendStringInfo(json, ", \"rows_read\": " UINT64_FORMAT ", \"rows_hashed\": " UINT64_FORMAT,
                     job->sent.rows, job->rows_hashed);
    appendStringInfo(json, ", \"fingerprint_ms\": %.3f", job->fingerprint_ms);
    for (uint32_t i = 0; i < job->report.detail_count; i++) {
        appendStringInfoString(json, ", ");
        escape_json(json, job->report.details[i].name);
        Value value = job->report.details[i].value;
        if (job->report.details[i].is_real)
            appendStringInfo(json, ": %s",
                             isfinite(value.real) ? spell_real(value.real).text : "null");
        else
            appendStringInfo(json, ": " INT64_FORMAT, value.integer);
    }
    appendStringInfoChar(json, '}');
    return DirectFunctionCall1(jsonb_in, CStringGetDatum(json->data));
}

SQL_FUNCTION(irregpu_last_job)
{
    const JobSummary *job = job_last();
    /* It may have run in a SECURITY DEFINER function, on rows that the caller cannot count. */
    if (!job || !may_see_jobs_of(job->role))
        PG_RETURN_NULL();
    Row row = {0};
    row_add_name(&row, job->function);
    row_add_name(&row, device_name(job->report.device));
    row_add_name(&row, job->report.method);
    row_add(&row, BoolGetDatum(job->report.resident), true);
    row_add(&row, Float8GetDatum(job->read_ms), true);
    row_add(&row, Float8GetDatum(job->report.build_ms), true);
    row_add(&row, Float8GetDatum(job->report.compute_ms), true);
    row_add(&row, details_of(job), true);
    return row_as_datum(fcinfo, &row);
}
