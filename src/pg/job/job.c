#include "postgres.h"

#include "common/clock.h"
#include "miscadmin.h"
#include "pg/job/job.h"
#include "pg/read/fingerprint.h"
#include "pg/rows/row_stream.h"
#include "pg/server/settings.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

/* A table that keeps changing would otherwise fill the memory with versions nobody can ask for. */
#define MAX_VERSIONS 4
/* A table of patterns would otherwise push out every graph. */
#define MAX_PATTERNS 64

typedef struct Attempt {
    const JobRequest *request;
    Client *client;
    Welcome welcome;
    JobSummary summary;
    Message reply; /* the latest; the attempt ends at the first FAILED */
} Attempt;

static JobSummary last_job;

const JobSummary *job_last(void)
{
    return last_job.function ? &last_job : NULL;
}

void job_update(JobSummary *summary, JobReport *report)
{
    client_check(report->figure_count <= MAX_FIGURES);
    TERMINATE(report->method);
    for (uint32_t i = 0; i < report->figure_count; i++)
        TERMINATE(report->figures[i].name);
    summary->report = *report;
    if (summary->number == 0)
        summary->number = last_job.number + 1;
    if (summary->number >= last_job.number)
        last_job = *summary;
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
    if (request->source)
        order->input = shape_of_columns(request->columns);
    if (request->feed)
        shape_add(&order->input, CELL_NUMBER);
    order->output = request->output;
    order->argument_bytes = request->arguments.size;
    order->pattern_bytes = request->pattern.size;
    order->expected_rows = request->feed ? (double)request->feed->rows : expected_rows;
    memcpy(order->parameters, request->parameters.data, request->parameters.size);
    if (order->argument_bytes > 0 && order->argument_bytes <= SHORT_ARGUMENT_BYTES)
        memcpy(order->short_arguments, request->arguments.data, order->argument_bytes);
    return message;
}

/* Returns false if the job has failed. */
static bool ask(Attempt *attempt, const Message *request, MessageType answer)
{
    client_send(attempt->client, request);
    client_receive(attempt->client, &attempt->reply);
    if (attempt->reply.type == MESSAGE_FAILED)
        return false;
    client_expect(&attempt->reply, answer);
    return true;
}

/* What, besides the rows, decides what the engine builds. */
static Hasher start_key(const Attempt *attempt)
{
    const JobRequest *request = attempt->request;
    Hasher hasher = hasher_start(attempt->welcome.secret);
    hasher_add_word(&hasher, MyDatabaseId);
    hasher_add_bytes(&hasher, request->shaping.data, request->shaping.size);
    hasher_add_word(&hasher, request->columns->count);
    for (int i = 0; i < request->columns->count; i++)
        hasher_add_word(&hasher, (uint64_t)request->columns->columns[i].type << 32 |
                                     request->columns->columns[i].kind);
    return hasher;
}

/* Which input the user means, whatever rows it has today. */
static Hasher start_family(const Attempt *attempt, const Reader *reader)
{
    const JobRequest *request = attempt->request;
    const Source *source = request->source;
    Hasher hasher = start_key(attempt);
    hasher_add_word(&hasher, source->relation ? RelationGetRelid(source->relation) : InvalidOid);
    /* A query's rows may depend on who asks, and finding them resident would confirm a guess. */
    if (!reader->direct)
        hasher_add_word(&hasher, (uint64_t)GetSessionUserId() << 32 | GetUserId());
    hasher_add_bytes(&hasher, source->text, strlen(source->text));
    for (int i = 0; i < request->columns->count; i++) {
        const char *name = NameStr(request->columns->columns[i].name);
        hasher_add_bytes(&hasher, name, strlen(name));
    }
    return hasher;
}

/* What is read directly is shared with every plain view of its table, so it goes by the table. */
static Oid relation_to_list(const Source *source, const Reader *reader)
{
    if (source->relation && !(reader->direct && source->relation->rd_rel->relkind == RELKIND_VIEW))
        return RelationGetRelid(source->relation);
    ListCell *cell;
    foreach (cell, reader->query->plannedstmt->relationOids)
        if (get_rel_relkind(lfirst_oid(cell)) != RELKIND_VIEW)
            return lfirst_oid(cell);
    return InvalidOid;
}

static bool find_resident(Attempt *attempt, const Reader *reader, Hasher exact)
{
    Oid named = relation_to_list(attempt->request->source, reader);
    Message find = message_make(MESSAGE_FIND);
    find.key = (ResidentKey){hasher_finish(exact),
                             hasher_finish(start_family(attempt, reader)),
                             {MyDatabaseId, named},
                             MAX_VERSIONS};
    return ask(attempt, &find, MESSAGE_FOUND);
}

static bool keeps_input(const Attempt *attempt)
{
    return irregpu_enable_resident && attempt->request->shaping.data;
}

static ReadTally send_rows(Attempt *attempt, Reader *reader, const Digest *secret)
{
    JobSummary *summary = &attempt->summary;
    double began = clock_ms();
    ReadTally rows = reader->direct
                         ? direct_read_send(reader->direct, attempt->client, attempt->welcome)
                         : reader_run_executor(reader, attempt->client, secret);
    summary->read_ms += clock_ms() - began;
    summary->sent = tally_sum(summary->sent, rows);
    return rows;
}

/* Tables can be read twice, so they are sent only if the fingerprint finds nothing. */
static bool supply_directly(Attempt *attempt, Reader *reader)
{
    JobSummary *summary = &attempt->summary;
    if (keeps_input(attempt)) {
        double began = clock_ms();
        Hasher key = start_key(attempt);
        summary->rows_hashed = fingerprint_tables(reader->direct, attempt->welcome.secret, &key);
        summary->read_ms = summary->fingerprint_ms = clock_ms() - began;
        if (!find_resident(attempt, reader, key))
            return false;
    }
    if (!keeps_input(attempt) || !attempt->reply.found)
        send_rows(attempt, reader, NULL);
    summary->reader = "direct";
    summary->workers = reader->direct->workers;
    return true;
}

/* A query may be slow or volatile, so it runs once, and its rows are hashed as they are sent. */
static bool supply_by_executor(Attempt *attempt, Reader *reader)
{
    ReadTally rows =
        send_rows(attempt, reader, keeps_input(attempt) ? &attempt->welcome.secret : NULL);
    if (!keeps_input(attempt))
        return true;
    attempt->summary.rows_hashed = rows.rows;
    Hasher key = start_family(attempt, reader);
    hasher_add_bytes(&key, &rows.digest, sizeof rows.digest);
    return find_resident(attempt, reader, key);
}

static bool send_in_pieces(Attempt *attempt, MessageType type, Bytes bytes)
{
    Message piece = message_make(type);
    for (size_t sent = 0; sent < bytes.size; sent += piece.argument_bytes) {
        CHECK_FOR_INTERRUPTS();
        piece.argument_bytes = Min(bytes.size - sent, BUFFER_BYTES);
        memcpy(attempt->client->buffer, (const char *)bytes.data + sent, piece.argument_bytes);
        if (!ask(attempt, &piece, MESSAGE_TAKEN))
            return false;
    }
    return true;
}

/* The role is in the key, or finding a pattern resident would tell that another role has it. */
static bool find_pattern(Attempt *attempt)
{
    Bytes pattern = attempt->request->pattern;
    Hasher family = hasher_start(attempt->welcome.secret);
    hasher_add_word(&family, MyDatabaseId);
    hasher_add_word(&family, GetUserId());
    Hasher exact = family;
    hasher_add_bytes(&exact, pattern.data, pattern.size);
    Message find = message_make(MESSAGE_FIND);
    find.key = (ResidentKey){
        hasher_finish(exact), hasher_finish(family), {MyDatabaseId, InvalidOid}, MAX_PATTERNS};
    return ask(attempt, &find, MESSAGE_FOUND);
}

static bool supply_pattern(Attempt *attempt)
{
    if (irregpu_enable_resident && !find_pattern(attempt))
        return false;
    bool found = irregpu_enable_resident && attempt->reply.found;
    if (!found && !send_in_pieces(attempt, MESSAGE_PATTERN, attempt->request->pattern))
        return false;
    Message stream = message_make(MESSAGE_STREAM);
    return !attempt->request->source || ask(attempt, &stream, MESSAGE_TAKEN);
}

static bool supply_values(Attempt *attempt)
{
    const JobRequest *request = attempt->request;
    return (request->arguments.size <= SHORT_ARGUMENT_BYTES ||
            send_in_pieces(attempt, MESSAGE_ARGUMENTS, request->arguments)) &&
           (!request->pattern.data || supply_pattern(attempt));
}

static bool supply_rows(Attempt *attempt, Reader *reader)
{
    bool supplied =
        reader->direct ? supply_directly(attempt, reader) : supply_by_executor(attempt, reader);
    const JobRequest *request = attempt->request;
    reader_close(reader);
    if (supplied && request->second_source) {
        Reader second =
            reader_open(request->second_source, request->second_columns, SECOND_SOURCE_POSITION);
        send_rows(attempt, &second, NULL);
        reader_close(&second);
    }
    return supplied;
}

static void supply_feed(Attempt *attempt)
{
    const Feed *feed = attempt->request->feed;
    double began = clock_ms();
    ColumnList numbers = {1, &(Column){.type = FLOAT8OID, .kind = COLUMN_REAL}};
    ChunkWriter writer = chunk_writer_start(&numbers, attempt->client, NULL, 0);
    feed->write(feed->context, &writer);
    attempt->summary.sent = chunk_writer_finish(&writer);
    attempt->summary.read_ms = clock_ms() - began;
}

static void converse(Attempt *attempt, Reader *reader)
{
    client_expect(&attempt->reply, MESSAGE_READY);
    attempt->welcome = attempt->reply.welcome;
    bool supplied = supply_values(attempt);
    if (supplied && attempt->request->source)
        supplied = supply_rows(attempt, reader);
    else if (attempt->request->source)
        reader_close(reader);
    else if (supplied && attempt->request->feed)
        supply_feed(attempt);
    Message run = message_make(MESSAGE_RUN);
    run.rows_sent = attempt->summary.sent.rows;
    if (supplied)
        ask(attempt, &run, MESSAGE_DONE);
}

/* Leaves DONE, or FAILED and a closed client, in the attempt. */
static void try_on(DeviceChoice choice, const JobRequest *request, Attempt *attempt)
{
    *attempt = (Attempt){.request = request,
                         .summary = {.function = request->function,
                                     .role = GetUserId(),
                                     .reader = request->source ? "executor" : "none",
                                     .sent = NOTHING_READ}};
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu job", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    Reader reader =
        request->source ? reader_open(request->source, request->columns, 0) : (Reader){0};
    Message order = order_for(request, choice, reader.expected_rows);
    MemoryContextSwitchTo(caller);
    attempt->client = client_open(&order, &attempt->reply, START_ENGINE);
    attempt->client->notices = progress_start(request->function);

    MemoryContextSwitchTo(scratch);
    CLOSING_ON_ERROR(attempt->client, converse(attempt, &reader));
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    if (attempt->reply.type == MESSAGE_FAILED)
        client_close(attempt->client);
}

/* The engine reads both sources in the shape of the first. */
static void check_second_source(const JobRequest *request)
{
    for (int i = 0; i < request->columns->count; i++) {
        const Column *first = &request->columns->columns[i];
        const Column *second = &request->second_columns->columns[i];
        if (first->kind != second->kind)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("column \"%s\" has type %s in %s, but %s in %s", NameStr(first->name),
                           format_type_be(first->type), request->source->label,
                           format_type_be(second->type), request->second_source->label),
                    errhint("Cast one of them in a view."));
    }
}

RowStream *job_run(const JobRequest *request)
{
    if (request->second_source)
        check_second_source(request);
    Attempt attempt;
    try_on(request->stays_on_cpu ? CHOOSE_CPU : irregpu_device, request, &attempt);
    if (attempt.reply.type == MESSAGE_FAILED && attempt.reply.failure.cpu_may_succeed)
        try_on(FALL_BACK_ON_CPU, request, &attempt);
    client_expect(&attempt.reply, MESSAGE_DONE);
    Batch *first = &attempt.reply.batch;
    for (size_t i = 0; i < MAX_NOTICES; i++)
        if (first->notices[i].message[0])
            client_report(NOTICE, &first->notices[i]);
    return row_stream_open(attempt.client, &request->output, &attempt.summary, first);
}

void notice_skipped_rows(const JobSummary *job, const char *roles)
{
    if (job->sent.skipped > 0)
        ereport(NOTICE,
                errmsg("skipped " UINT64_FORMAT " of " UINT64_FORMAT " rows", job->sent.skipped,
                       job->sent.skipped + job->sent.rows),
                errdetail("A row with a NULL %s is not used.", roles));
}
