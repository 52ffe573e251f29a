/* Plays a script of messages to the engine's connection code, over a pair of sockets. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>

#include "common/wire.h"
#include "engine/server/connection.h"
#include "message_seeds.h"

#define MAX_STEPS 28
#define POLL_MS 5
#define SILENT_POLLS 200 /* a job may wait for what a changed script never sends */
#define STOP_SECONDS 120

typedef struct Step {
    Message message;
    size_t length;      /* of its packet */
    Bytes payload;      /* goes to the start of the buffer */
    uint32_t first_row; /* of a chunk */
    bool by_worker;     /* goes through a second connection, which joins the job */
} Step;

typedef struct Script {
    const Call *call;
    double patience_ms; /* of processor time, before it hangs up; 0 for no end */
    PartKey parts[2];
    size_t count;
    Step steps[MAX_STEPS];
} Script;

typedef struct Outcome {
    const char *fault;
    Error error; /* the first */
    bool has_result;
    bool found;
    Store first_column;
} Outcome;

typedef struct Line {
    bool is_open;
    int sockets[2];
    pthread_t thread;
    char *buffer;
    struct iovec enclosure; /* of the latest reply */
} Line;

static void *serve(void *line)
{
    int socket = ((Line *)line)->sockets[1];
    Message request;
    while (connection_await(socket, &request) && connection_serve(socket, &request, true))
        continue;
    close(socket);
    return NULL;
}

static void open_line(Line *line)
{
    line->is_open = true;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, line->sockets) != 0 ||
        pthread_create(&line->thread, NULL, serve, line) != 0)
        abort();
}

static void hang_up(const Line *line)
{
    if (line->buffer)
        munmap(line->buffer, BUFFER_BYTES);
    if (line->is_open)
        close(line->sockets[0]);
}

static void await_end(const Line *line)
{
    struct timespec deadline = {time(NULL) + STOP_SECONDS, 0};
    if (line->is_open && pthread_timedjoin_np(line->thread, NULL, &deadline) != 0) {
        fputs("the engine goes on after its client has hung up\n", stderr);
        abort();
    }
}

static double processor_ms(void)
{
    return 1000.0 * (double)clock() / CLOCKS_PER_SEC;
}

/* Returns false if the engine hangs up, or the client would. */
static bool exchange(const Script *script, Line *line, const Step *step, Message *reply)
{
    static Value enclosed[MAX_ENCLOSED_BYTES / sizeof(Value)];
    double began = processor_ms();
    if (send(line->sockets[0], &step->message, step->length, MSG_NOSIGNAL) < 0)
        return false;
    for (int polls = 0;; polls++) {
        if (script->patience_ms > 0 &&
            (processor_ms() - began > script->patience_ms || polls > SILENT_POLLS))
            return false;
        if (poll(&(struct pollfd){line->sockets[0], POLLIN, 0}, 1, POLL_MS) <= 0)
            continue;
        int fd;
        line->enclosure = (struct iovec){enclosed, sizeof enclosed};
        if (wire_receive_enclosed(line->sockets[0], reply, &fd, &line->enclosure) != WIRE_OK)
            return false;
        if (fd != NO_FD) {
            line->buffer = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
            close(fd);
        }
        if (reply->type != MESSAGE_PROGRESS)
            return true;
    }
}

static void fill_buffer(const Call *call, const Step *step, char *buffer)
{
    const InputOrder *input = &call->order.inputs[step->message.chunk.input % MAX_INPUTS];
    const RowShape *shape = &input->shape;
    if (step->payload.length > 0)
        memcpy(buffer, step->payload.start, step->payload.length);
    if (step->message.type != MESSAGE_CHUNK || input->kind != ROW_INPUT || shape->columns == 0)
        return;
    uint32_t slot = step->message.chunk.slot % SLOT_COUNT;
    Chunk chunk = slot_chunk(buffer, slot, shape, true);
    for (int column = 0; column < shape->columns; column++)
        for (uint32_t row = step->first_row; row < CALL_ROWS; row++) {
            bool is_null = call->nulls[column][row];
            *chunk_value(&chunk, column, row - step->first_row) =
                is_null ? (Value){0} : call->cells[column][row];
            *chunk_null(&chunk, column, row - step->first_row) = is_null;
        }
    if (shape_has_heap(shape))
        memcpy(slot_heap(buffer, slot), call->heap.bytes, call->heap.length);
}

static const char *take_batch(const RowShape *shape, Chunk rows, const Batch *batch,
                              Outcome *outcome)
{
    if (batch->rows > rows.stride || batch->report.detail_count > MAX_DETAILS)
        return "a batch overruns its slot";
    for (int column = 0; column < shape->columns; column++)
        for (uint32_t row = 0; is_text_column(shape, column) && row < batch->rows; row++)
            if (!*chunk_null(&rows, column, row) &&
                (uint64_t)chunk_value(&rows, column, row)->integer >= batch->text_bytes)
                return "a string lies outside its batch";
    if (!outcome->has_result)
        store(&outcome->first_column, rows.values, LESSER(batch->rows * sizeof(Value), CALL_BYTES));
    outcome->has_result = true;
    return NULL;
}

static const char *take_result(const RowShape *shape, const Line *line, const Batch *batch,
                               Outcome *outcome)
{
    if (line->enclosure.iov_len !=
        chunk_bytes(batch->rows, shape->columns, true) + batch->text_bytes)
        return "a result encloses more or less than its rows";
    return take_batch(shape,
                      chunk_over(line->enclosure.iov_base, batch->rows, shape->columns, true),
                      batch, outcome);
}

static void take_reply(const Script *script, const Step *step, const Line *line,
                       const Message *reply, Outcome *outcome)
{
    const Error *error = &reply->failure.error;
    const RowShape *shape = &script->steps[0].message.order.output;
    uint32_t slot = reply->type == MESSAGE_BATCH ? step->message.fetch.slot : 0;
    if (reply->type == MESSAGE_FAILED && (strlen(error->code) != 5 || !error->message[0]))
        outcome->fault = "a failure has no cause";
    else if (reply->type == MESSAGE_FAILED && !outcome->error.code[0])
        outcome->error = *error;
    else if (reply->type == MESSAGE_FOUND)
        outcome->found = reply->found;
    else if (reply->type == MESSAGE_DONE || reply->type == MESSAGE_BATCH)
        outcome->fault =
            take_batch(shape, slot_chunk(line->buffer, slot, shape, true), &reply->batch, outcome);
    else if (reply->type == MESSAGE_RESULT)
        outcome->fault = take_result(shape, line, &reply->result.batch, outcome);
}

/* It goes on after a failure, as no backend would. */
static Outcome play(const Script *script)
{
    Outcome outcome = {0};
    Line owner = {0};
    Line worker = {0};
    Step join = {message_make(MESSAGE_JOIN_JOB), .length = sizeof(Message)};
    Message reply;
    open_line(&owner);
    for (const Step *step = script->steps; step < script->steps + script->count; step++) {
        if (step->by_worker && owner.buffer && !worker.is_open) {
            open_line(&worker);
            if (!exchange(script, &worker, &join, &reply))
                break;
        }
        Line *line = step->by_worker && worker.buffer ? &worker : &owner;
        if (line->buffer)
            fill_buffer(script->call, step, line->buffer);
        if (outcome.fault || !exchange(script, line, step, &reply))
            break;
        if (reply.type == MESSAGE_READY)
            join.message.welcome = reply.welcome;
        take_reply(script, step, line, &reply, &outcome);
    }
    hang_up(&owner);
    hang_up(&worker);
    await_end(&owner);
    await_end(&worker);
    return outcome;
}
