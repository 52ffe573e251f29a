/*
 * The engine's side of the conversations of common/protocol.h. A connection's first message asks
 * for a list, opens a job, or joins one as a parallel reader. Each later one brings the job's
 * inputs or fetches its rows.
 */
#include "engine/server/connection.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "common/wire.h"
#include "engine/device/devices.h"
#include "engine/memory/page_notes.h"
#include "engine/memory/resident.h"
#include "engine/server/registry.h"
#include "engine/server/server_settings.h"

#define REFUSAL_PATIENCE_MS 200

static Message failure_message(Failure failure)
{
    Message message = message_make(MESSAGE_FAILED);
    message.failure = failure;
    return message;
}

static void refuse(int socket, Error error)
{
    Message message = failure_message((Failure){.error = error});
    wire_send(socket, &message, NO_FD);
}

static Error unexpected(const Message *request)
{
    return error_make(SQLSTATE_PROTOCOL_VIOLATION, "the engine did not expect message type %u",
                      request->type);
}

static void send_end(int socket)
{
    Message end = message_make(MESSAGE_END);
    wire_send(socket, &end, NO_FD);
}

/* Sends each item of an array as a message of its own. */
static void send_items(int socket, MessageType type, const void *items, size_t item_size,
                       size_t count)
{
    Message message = message_make(type);
    for (size_t i = 0; i < count; i++) {
        memcpy(&message.order, (const char *)items + i * item_size, item_size);
        wire_send(socket, &message, NO_FD);
    }
    send_end(socket);
}

/* The same for an array from malloc, which it frees, or NULL. */
static void send_list(int socket, MessageType type, void *items, size_t item_size, size_t count)
{
    if (items)
        send_items(socket, type, items, item_size, count);
    else
        refuse(socket, device_out_of_memory(devices_cpu(), item_size));
    free(items);
}

static void list_devices(int socket)
{
    DeviceStatus statuses[1 + MAX_GPUS];
    size_t count = devices_list(statuses);
    send_items(socket, MESSAGE_DEVICE, statuses, sizeof *statuses, count);
}

static void list_jobs(int socket)
{
    size_t count;
    JobStatus *statuses = registry_list(&count);
    send_list(socket, MESSAGE_JOB, statuses, sizeof *statuses, count);
}

static void list_residents(int socket, const Message *request)
{
    if (request->type == MESSAGE_EVICT)
        page_notes_forget(request->filter);
    size_t count;
    ResidentStatus *statuses =
        resident_list(request->filter, request->type == MESSAGE_EVICT, &count);
    send_list(socket, MESSAGE_RESIDENT, statuses, sizeof *statuses, count);
}

/* Returns false if the message brings no data. */
static bool take_data(Job *job, Buffer *buffer, bool owner, const Message *request)
{
    if (request->type == MESSAGE_CHUNK)
        intake_add_chunk(job_intake(job), buffer, &request->chunk);
    else if (request->type == MESSAGE_OVERFLOW)
        intake_add_overflow(job_intake(job), buffer, &request->overflow);
    else if (request->type == MESSAGE_PIECE && owner)
        intake_add_piece(job_intake(job), buffer, request->piece);
    else
        return false;
    return true;
}

static Message answer(Job *job, Buffer *buffer, bool owner, const Message *request)
{
    Message reply;
    bool done = true;
    if (take_data(job, buffer, owner, request)) {
        reply = message_make(MESSAGE_TAKEN);
        reply.progress = monitor_progress(job_monitor(job));
    } else if (request->type == MESSAGE_FIND && owner) {
        reply = message_make(MESSAGE_FOUND);
        done = job_find_input(job, &request->key, buffer, &reply.found);
    } else if (request->type == MESSAGE_RECALL && owner) {
        reply = message_make(MESSAGE_NOTES);
        done = lookup_recall(job_lookup(job), &request->notes, buffer, &reply.notes.bytes);
    } else if (request->type == MESSAGE_REMEMBER && owner) {
        reply = message_make(MESSAGE_TAKEN);
        done = lookup_remember(job_lookup(job), &request->notes, buffer);
    } else if (request->type == MESSAGE_START && owner) {
        reply = message_make(MESSAGE_TAKEN);
        done = job_open_stream(job);
    } else if (request->type == MESSAGE_RUN && owner) {
        reply = message_make(MESSAGE_DONE);
        done = job_run(job, request->rows_sent, buffer, &reply.batch);
    } else if (request->type == MESSAGE_FETCH && owner) {
        reply = message_make(MESSAGE_BATCH);
        done = job_fetch(job, buffer, request->fetch, &reply.batch);
    } else {
        return failure_message((Failure){.error = unexpected(request)});
    }
    return done ? reply : failure_message(job_failure(job));
}

/* Returns whether the client hung up, which it does only after unmapping the buffer. */
static bool converse(int socket, Job *job, Buffer *buffer, bool owner, const Message *greeting)
{
    Message message;
    WireResult result = wire_send(socket, greeting, buffer->fd);
    while (result == WIRE_OK && (result = wire_receive(socket, &message, NULL)) == WIRE_OK) {
        account_begin_work(job_account(job));
        Message reply = answer(job, buffer, owner, &message);
        account_end_work(job_account(job));
        result = wire_send(socket, &reply, NO_FD);
    }
    return result == WIRE_CLOSED;
}

/* Returns false if the rows are not all there, or are too many for a packet. */
static bool send_whole_result(int socket, Entry *entry, const RowShape *shape, const Buffer *buffer,
                              const Batch *batch, bool keeps_connection)
{
    if (!batch->is_last ||
        chunk_bytes(batch->rows, shape->columns, true) + batch->text_bytes > MAX_ENCLOSED_BYTES)
        return false;
    Chunk rows = slot_chunk(buffer->memory, 0, shape, true);
    struct iovec pieces[2 * MAX_RESULT_COLUMNS + 2];
    size_t count = 1;
    for (int column = 0; column < shape->columns; column++)
        pieces[count++] =
            (struct iovec){chunk_value(&rows, column, 0), batch->rows * sizeof(Value)};
    for (int column = 0; column < shape->columns; column++)
        pieces[count++] = (struct iovec){chunk_null(&rows, column, 0), batch->rows};
    pieces[count++] = (struct iovec){slot_heap(buffer->memory, 0), batch->text_bytes};
    Message message = message_make(MESSAGE_RESULT);
    message.result.batch = *batch;
    message.result.keeps_connection = keeps_connection;
    /* The backend may list the jobs before this thread runs again. */
    entry_set_over(entry, true);
    bool is_sent = wire_send_enclosing(socket, &message, pieces, count) == WIRE_OK;
    entry_set_over(entry, is_sent);
    return is_sent;
}

/* READY; or DONE, for a job that needs nothing more from its backend; or FAILED. */
static Message greeting_for(Entry *entry, Buffer *buffer, bool owner)
{
    Job *job = entry_job(entry);
    Message greeting = message_make(MESSAGE_DONE);
    bool has_all_inputs = false;
    account_begin_work(job_account(job));
    if ((owner && !job_find_ahead(job, &has_all_inputs)) ||
        (has_all_inputs && !job_run(job, 0, buffer, &greeting.batch))) {
        greeting = failure_message(job_failure(job));
    } else if (!has_all_inputs) {
        greeting.type = MESSAGE_READY;
        greeting.welcome = entry_welcome(entry);
    }
    account_end_work(job_account(job));
    return greeting;
}

/* A worker does not wait for a buffer: without one, it leaves its share to the other readers. */
static Buffer *borrow_buffer(Job *job, bool owner)
{
    account_begin_work(job_account(job));
    Monitor *part = owner ? NULL : monitor_create_part(job_monitor(job), false);
    Buffer *buffer = part || (owner && job_admit(job))
                         ? account_borrow_buffer(job_account(job), part ? part : job_monitor(job))
                         : NULL;
    monitor_destroy(part);
    account_end_work(job_account(job));
    return buffer;
}

/* Returns whether it has sent a whole result. */
static bool serve_job(int socket, const Message *request, bool may_keep)
{
    Error error;
    bool owner = request->type == MESSAGE_OPEN_JOB;
    Entry *entry = owner ? registry_open(&request->order, socket, &error)
                         : registry_join(request->welcome.job_id, &error);
    if (!entry) {
        refuse(socket, error);
        return false;
    }
    Job *job = entry_job(entry);
    Buffer *buffer = borrow_buffer(job, owner);
    Message greeting = buffer  ? greeting_for(entry, buffer, owner)
                       : owner ? failure_message(job_failure(job))
                               : message_make(MESSAGE_END);
    bool is_whole =
        buffer && greeting.type == MESSAGE_DONE &&
        send_whole_result(socket, entry, &request->order.output, buffer, &greeting.batch, may_keep);
    bool is_reusable = true;
    if (!buffer || greeting.type == MESSAGE_FAILED)
        wire_send(socket, &greeting, NO_FD);
    else if (!is_whole)
        is_reusable = converse(socket, job, buffer, owner, &greeting);
    if (buffer)
        account_return_buffer(job_account(job), buffer, is_reusable);
    registry_leave(entry, owner);
    return is_whole;
}

void connection_refuse(int socket, const Error *error)
{
    /* Closing on an unread message would reset the connection, and lose the answer. */
    Message request;
    if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, REFUSAL_PATIENCE_MS) > 0)
        wire_receive(socket, &request, NULL);
    refuse(socket, *error);
}

static void apply_settings(const Settings *seen)
{
    Settings settings = server_settings_for(seen);
    devices_configure(&settings);
    residents_obey_limits();
}

bool connection_await(int socket, Message *request)
{
    WireResult result = wire_receive(socket, request, NULL);
    if (result == WIRE_OTHER_VERSION)
        send_end(socket); /* any reply tells the client our version */
    return result == WIRE_OK;
}

bool connection_serve(int socket, const Message *request, bool may_keep)
{
    switch (request->type) {
    case MESSAGE_OPEN_JOB:
        apply_settings(&request->order.settings);
        return serve_job(socket, request, may_keep) && may_keep;
    case MESSAGE_JOIN_JOB:
        serve_job(socket, request, false);
        break;
    case MESSAGE_LIST_DEVICES:
        apply_settings(&request->settings);
        list_devices(socket);
        break;
    case MESSAGE_LIST_JOBS:
        list_jobs(socket);
        break;
    case MESSAGE_LIST_RESIDENTS:
    case MESSAGE_EVICT:
        list_residents(socket, request);
        break;
    default:
        refuse(socket, unexpected(request));
    }
    return false;
}
