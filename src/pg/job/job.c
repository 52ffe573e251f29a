#include "postgres.h"

#include "common/clock.h"
#include "miscadmin.h"
#include "pg/connection/settings.h"
#include "pg/job/job.h"
#include "pg/job/kept_table.h"
#include "pg/job/resident_keys.h"
#include "utils/memutils.h"

/* Keeps a job that gives way again and again from spinning. */
#define PAUSE_BEFORE_RETRY_US 2000

/* Otherwise a connection that opens cursors without end would fill the disk, and never be told. */
#define MAX_SPOOLED_RESULTS 64

typedef struct Attempt {
    const JobRequest *request;
    Reader readers[MAX_INPUTS];
    Client *client;
    Welcome welcome;
    JobSummary summary;
    bool is_in_the_way; /* of a job whose input calls it, and which has had to give way */
    Message reply;      /* the latest; the attempt ends at the first FAILED */
} Attempt;

/* The latest for each algorithm. With the secret of an earlier engine, a key finds nothing. */
static Welcome welcomes[ALGORITHM_COUNT];

RowShape shape_of_result(ResultColumns result)
{
    RowShape shape = {0};
    for (int column = 0; column < result.count; column++)
        shape_add(&shape, result.texts & TEXT_AT(column) ? CELL_TEXT : CELL_NUMBER);
    return shape;
}

static const ColumnList *columns_of_feed(const Feed *feed)
{
    static Column number = {.type = FLOAT8OID, .kind = COLUMN_REAL};
    static const ColumnList numbers = {1, &number};
    return feed->columns ? feed->columns : &numbers;
}

static void describe_input(const RequestInput *input, const Reader *reader, InputOrder *order)
{
    if (input->table) {
        *order = (InputOrder){ROW_INPUT, is_whole(reader), reader->expected_rows,
                              .shape = shape_of_columns(&input->table->columns)};
    } else if (input->feed) {
        *order = (InputOrder){ROW_INPUT, true, .expected_rows = (double)input->feed->rows,
                              .shape = shape_of_columns(columns_of_feed(input->feed))};
    } else if (input->value.data) {
        *order = (InputOrder){VALUE_INPUT, .bytes = input->value.size};
        if (order->bytes <= SHORT_VALUE_BYTES)
            memcpy(order->short_value, input->value.data, order->bytes);
    }
}

static bool has_too_many_to_spool(void)
{
    int results = open_spools;
    dlist_iter each;
    dlist_foreach (each, &open_clients)
        results += dlist_container(Client, link, each.cur)->result != NULL;
    return results > MAX_SPOOLED_RESULTS;
}

static Message order_for(Attempt *attempt, DeviceChoice choice, Retry retry)
{
    const JobRequest *request = attempt->request;
    Message message = message_make(MESSAGE_OPEN_JOB);
    JobOrder *order = &message.order;
    order->settings = settings_for_engine();
    order->owner.pid = MyProcPid;
    order->owner.role = GetUserId();
    order->owner.open_jobs = 1;
    order->owner.keeps_results = has_too_many_to_spool();
    dlist_iter each;
    dlist_foreach (each, &open_clients) {
        const Client *other = dlist_container(Client, link, each.cur);
        order->owner.open_jobs++;
        order->owner.keeps_results |= other->result && other->result->cannot_spool;
        attempt->is_in_the_way |= !other->result && other->retry.claim > 0;
    }
    strlcpy(order->owner.function, request->function, sizeof order->owner.function);
    order->algorithm = request->algorithm;
    order->device_choice = choice;
    order->work = request->work;
    order->retry = retry;
    order->has_other_encoding = !database_holds_utf8();
    for (int i = 0; i < MAX_INPUTS; i++)
        describe_input(&request->inputs[i], &attempt->readers[i], &order->inputs[i]);
    order->output = shape_of_result(request->result);
    if (request->parameters.data)
        memcpy(order->parameters, request->parameters.data, request->parameters.size);
    return message;
}

/* Whether the job has tables, all are to be prepared, and its other inputs are in its order. */
static bool needs_only_keys(const JobRequest *request, const Welcome *welcome)
{
    bool has_table = false;
    for (int i = 0; i < MAX_INPUTS; i++) {
        const RequestInput *input = &request->inputs[i];
        bool is_prepared = welcome->prepared_inputs >> i & 1;
        bool is_in_order =
            !input->feed &&
            (!input->value.data || (input->value.size <= SHORT_VALUE_BYTES && !is_prepared));
        if (input->table ? !is_prepared : !is_in_order)
            return false;
        has_table |= input->table != NULL;
    }
    return has_table && !welcome->streamed_inputs;
}

/* Such a job can run at once, if its tables are resident. */
static void add_keys_ahead(Attempt *attempt, JobOrder *order)
{
    const Welcome *welcome = &welcomes[order->algorithm];
    if (!irregpu_enable_resident || !needs_only_keys(attempt->request, welcome))
        return;
    double began = clock_ms();
    order->has_key_ahead = true;
    for (int i = 0; order->has_key_ahead && i < MAX_INPUTS; i++) {
        const RequestInput *input = &attempt->request->inputs[i];
        if (input->table)
            order->has_key_ahead = recognise_table(input, &attempt->readers[i], welcome->secret,
                                                   &order->keys_ahead[i]);
    }
    attempt->summary.read_ms = clock_ms() - began;
    attempt->summary.fingerprint_ms = order->has_key_ahead ? attempt->summary.read_ms : 0;
}

/* Returns false if the job has failed. */
static bool ask(Attempt *attempt, const Message *request, MessageType answer)
{
    return client_ask(attempt->client, request, answer, &attempt->reply);
}

static void supply_table(Attempt *attempt, int place, bool is_kept)
{
    Reader *reader = &attempt->readers[place];
    JobSummary *summary = &attempt->summary;
    double began = clock_ms();
    ReadTally rows = is_kept ? supply_kept_table(&(TableSupply){
                                   &attempt->request->inputs[place], reader, attempt->client,
                                   attempt->welcome, &attempt->reply, summary})
                             : reader_send(reader, attempt->client, attempt->welcome, false);
    summary->read_ms += clock_ms() - began;
    summary->sent = tally_sum(summary->sent, rows);
    if (place == 0)
        summary->workers = reader->direct.workers;
}

static void supply_value(Attempt *attempt, int place, bool is_kept)
{
    const RequestInput *input = &attempt->request->inputs[place];
    Bytes value = input->value;
    if (is_kept && !input_is_missing(attempt->client, place,
                                     key_of_value(input, attempt->welcome.secret), &attempt->reply))
        return;
    if (value.size <= SHORT_VALUE_BYTES)
        return;
    Message message = message_make(MESSAGE_PIECE);
    for (size_t sent = 0; sent < value.size; sent += message.piece.bytes) {
        CHECK_FOR_INTERRUPTS();
        message.piece = (PieceNote){place, Min(value.size - sent, BUFFER_BYTES)};
        memcpy(attempt->client->buffer, (const char *)value.data + sent, message.piece.bytes);
        if (!ask(attempt, &message, MESSAGE_TAKEN) || attempt->reply.progress.stopped)
            return;
    }
}

static void supply_feed(Attempt *attempt, int place)
{
    const Feed *feed = attempt->request->inputs[place].feed;
    double began = clock_ms();
    ChunkWriter writer = chunk_writer_start(columns_of_feed(feed), attempt->client, NULL, place);
    if (feed->columns)
        attempt->summary.reader = "executor";
    feed->write(feed->context, &writer);
    attempt->summary.sent = tally_sum(attempt->summary.sent, chunk_writer_finish(&writer));
    attempt->summary.read_ms += clock_ms() - began;
}

/* `inputs` has a bit for each. */
static void supply(Attempt *attempt, uint32_t inputs, bool are_kept)
{
    for (int i = 0; i < MAX_INPUTS && attempt->reply.type != MESSAGE_FAILED; i++) {
        const RequestInput *input = &attempt->request->inputs[i];
        if (!(inputs >> i & 1))
            continue;
        if (input->table)
            supply_table(attempt, i, are_kept);
        else if (input->feed)
            supply_feed(attempt, i);
        else if (input->value.data)
            supply_value(attempt, i, are_kept);
    }
}

static void converse(Attempt *attempt)
{
    bool has_run = attempt->reply.type == MESSAGE_DONE || attempt->reply.type == MESSAGE_RESULT;
    if (!has_run && attempt->reply.type != MESSAGE_FAILED) {
        client_expect(&attempt->reply, MESSAGE_READY);
        Welcome welcome = attempt->welcome = attempt->reply.welcome;
        welcomes[attempt->request->algorithm] = welcome;
        supply(attempt, ~(welcome.prepared_inputs | welcome.streamed_inputs), false);
        supply(attempt, welcome.prepared_inputs, irregpu_enable_resident);
        Message start = message_make(MESSAGE_START);
        if (welcome.streamed_inputs)
            ask(attempt, &start, MESSAGE_TAKEN);
        supply(attempt, welcome.streamed_inputs, false);
    }
    /* Readers change settings, which are restored in the reverse order. */
    for (int i = MAX_INPUTS - 1; i >= 0; i--)
        if (attempt->request->inputs[i].table)
            reader_close(&attempt->readers[i]);
    if (has_run)
        return;
    Message run = message_make(MESSAGE_RUN);
    run.rows_sent = attempt->summary.sent.rows;
    ask(attempt, &run, MESSAGE_DONE);
}

/* Leaves DONE, RESULT, or FAILED and a closed client, in the attempt. */
static void try_job(const JobRequest *request, DeviceChoice choice, Retry retry, Attempt *attempt)
{
    *attempt = (Attempt){.request = request,
                         .summary = {.function = request->function,
                                     .role = GetUserId(),
                                     .reader = "none",
                                     .sent = NOTHING_READ}};
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu job", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    for (int i = 0; i < MAX_INPUTS; i++)
        if (request->inputs[i].table)
            attempt->readers[i] = reader_open(request->inputs[i].table, i);
    if (request->inputs[0].table)
        attempt->summary.reader = is_direct(&attempt->readers[0]) ? "direct" : "executor";
    Message order = order_for(attempt, choice, retry);
    add_keys_ahead(attempt, &order.order);
    MemoryContextSwitchTo(caller);
    attempt->client = client_open(&order, &attempt->reply, START_ENGINE);
    attempt->client->retry = retry;

    MemoryContextSwitchTo(scratch);
    CLOSING_ON_ERROR(attempt->client, converse(attempt));
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    if (attempt->reply.type == MESSAGE_FAILED)
        client_close(attempt->client);
}

/*
 * A job that gives way takes its backend's other jobs with it, so that nobody waits while holding
 * memory. Results are spooled. A job whose input made this call starts again afterwards.
 */
static void close_other_jobs(Retry retry)
{
    dlist_mutable_iter each;
    dlist_foreach_modify (each, &open_clients) {
        Client *client = dlist_container(Client, link, each.cur);
        if (!client->result) {
            client->retry.ticket = retry.ticket;
            client->retry.claim = retry.claim;
            client->retry.device_kind = retry.device_kind;
            client_leave(client);
        } else if (has_too_many_to_spool() || !row_stream_spool(client->result)) {
            return;
        }
    }
}

RowStream *job_run(const JobRequest *request)
{
    Attempt attempt;
    DeviceChoice choice = irregpu_device;
    try_job(request, choice, (Retry){0}, &attempt);
    while (attempt.reply.type == MESSAGE_FAILED && attempt.reply.failure.remedy != NO_REMEDY) {
        choice = attempt.reply.failure.remedy == RUN_ON_CPU ? FALL_BACK_ON_CPU : choice;
        if (attempt.reply.failure.retry.claim > 0)
            close_other_jobs(attempt.reply.failure.retry);
        pg_usleep(PAUSE_BEFORE_RETRY_US);
        CHECK_FOR_INTERRUPTS();
        try_job(request, choice, attempt.reply.failure.retry, &attempt);
    }
    bool is_enclosed = attempt.reply.type == MESSAGE_RESULT;
    client_expect(&attempt.reply, is_enclosed ? MESSAGE_RESULT : MESSAGE_DONE);
    Batch *first = is_enclosed ? &attempt.reply.result.batch : &attempt.reply.batch;
    for (Error *notice = first->notices; notice < first->notices + MAX_NOTICES; notice++)
        if (notice->message[0])
            client_report(strcmp(notice->code, SQLSTATE_WARNING) == 0 ? WARNING : NOTICE, notice);
    if (request->required_roles)
        notice_skipped_rows(attempt.summary.sent, request->required_roles);
    for (int i = 0; i < MAX_INPUTS; i++)
        if (request->inputs[i].table)
            source_close(&request->inputs[i].table->source);
    RowShape shape = shape_of_result(request->result);
    RowStream *stream = row_stream_open(attempt.client, &shape, &attempt.summary, first);
    if (attempt.is_in_the_way)
        CLOSING_ON_ERROR(attempt.client, row_stream_spool(stream));
    return stream;
}

void notice_skipped_rows(ReadTally rows, const char *roles)
{
    if (rows.skipped > 0)
        ereport(NOTICE,
                errmsg("skipped " UINT64_FORMAT " of " UINT64_FORMAT " rows", rows.skipped,
                       rows.skipped + rows.rows),
                errdetail("A row with a NULL %s is not used.", roles));
}
