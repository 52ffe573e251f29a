#include "postgres.h"

#include "common/clock.h"
#include "miscadmin.h"
#include "pg/job/job.h"
#include "pg/job/resident_keys.h"
#include "pg/rows/row_stream.h"
#include "pg/server/settings.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

typedef struct Attempt {
    const JobRequest *request;
    Client *client;
    Welcome welcome;
    JobSummary summary;
    Message reply; /* the latest; the attempt ends at the first FAILED */
} Attempt;

static RowShape shape_of_result(ResultColumns result)
{
    RowShape shape = {0};
    for (int column = 0; column < result.count; column++)
        shape_add(&shape, result.texts & TEXT_AT(column) ? CELL_TEXT : CELL_NUMBER);
    return shape;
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
    if (request->table)
        order->input = shape_of_columns(&request->table->columns);
    if (request->feed)
        shape_add(&order->input, CELL_NUMBER);
    order->output = shape_of_result(request->result);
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

static bool find_resident(Attempt *attempt, ResidentKey key)
{
    Message find = message_make(MESSAGE_FIND);
    find.key = key;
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
        ResidentKey key =
            key_of_tables(attempt->request, reader, attempt->welcome.secret, &summary->rows_hashed);
        summary->read_ms = summary->fingerprint_ms = clock_ms() - began;
        if (!find_resident(attempt, key))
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
    return find_resident(
        attempt, key_of_rows(attempt->request, reader, attempt->welcome.secret, rows.digest));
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

static bool supply_pattern(Attempt *attempt)
{
    Bytes pattern = attempt->request->pattern;
    if (irregpu_enable_resident &&
        !find_resident(attempt, key_of_pattern(pattern, attempt->welcome.secret)))
        return false;
    bool found = irregpu_enable_resident && attempt->reply.found;
    if (!found && !send_in_pieces(attempt, MESSAGE_PATTERN, pattern))
        return false;
    Message stream = message_make(MESSAGE_STREAM);
    return !attempt->request->table || ask(attempt, &stream, MESSAGE_TAKEN);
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
    if (supplied && request->second_table) {
        Reader second = reader_open(request->second_table, SECOND_SOURCE_POSITION);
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
    if (supplied && attempt->request->table)
        supplied = supply_rows(attempt, reader);
    else if (attempt->request->table)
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
                                     .reader = request->table ? "executor" : "none",
                                     .sent = NOTHING_READ}};
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu job", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    Reader reader = request->table ? reader_open(request->table, 0) : (Reader){0};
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

/* The engine reads both tables in the shape of the first. */
static void check_alike(const InputTable *table, const InputTable *other)
{
    for (int i = 0; i < table->columns.count; i++) {
        const Column *first = &table->columns.items[i];
        const Column *second = &other->columns.items[i];
        if (first->kind != second->kind)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("column \"%s\" has type %s in %s, but %s in %s", NameStr(first->name),
                           format_type_be(first->type), table->source.label,
                           format_type_be(second->type), other->source.label),
                    errhint("Cast one of them in a view."));
    }
}

RowStream *job_run(const JobRequest *request)
{
    if (request->second_table)
        check_alike(request->table, request->second_table);
    Attempt attempt;
    try_on(request->stays_on_cpu ? CHOOSE_CPU : irregpu_device, request, &attempt);
    if (attempt.reply.type == MESSAGE_FAILED && attempt.reply.failure.cpu_may_succeed)
        try_on(FALL_BACK_ON_CPU, request, &attempt);
    client_expect(&attempt.reply, MESSAGE_DONE);
    Batch *first = &attempt.reply.batch;
    for (size_t i = 0; i < MAX_NOTICES; i++)
        if (first->notices[i].message[0])
            client_report(NOTICE, &first->notices[i]);
    if (request->required_roles)
        notice_skipped_rows(attempt.summary.sent, request->required_roles);
    if (request->table)
        source_close(&request->table->source);
    if (request->second_table)
        source_close(&request->second_table->source);
    RowShape shape = shape_of_result(request->result);
    return row_stream_open(attempt.client, &shape, &attempt.summary, first);
}

void notice_skipped_rows(ReadTally rows, const char *roles)
{
    if (rows.skipped > 0)
        ereport(NOTICE,
                errmsg("skipped " UINT64_FORMAT " of " UINT64_FORMAT " rows", rows.skipped,
                       rows.skipped + rows.rows),
                errdetail("A row with a NULL %s is not used.", roles));
}
