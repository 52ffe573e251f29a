#include "postgres.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "miscadmin.h"
#include "pg/connection/client.h"
#include "pg/connection/supervisor.h"
#include "pgstat.h"
#include "storage/latch.h"
#include "storage/lock.h"

#define RETRY_MS 2
#define WORKER_SLOT_PATIENCE_MS 2000 /* the last supervisor may still be leaving its slot */
#define RESERVED_PATIENCE_MS 10000   /* the postmaster is about to restart its own */
#define START_PATIENCE_MS 60000
#define OPEN_ATTEMPTS 4
#define BRIEF_WAIT_MS 10
#define DROPPED_WITHIN_MS 500 /* by an engine that was on its way out when the order came */

dlist_head open_clients = DLIST_STATIC_INIT(open_clients);
int open_spools;

/* A connection that has no job, for the next order with a key ahead. It counts as an external fd.
 */
static int kept_socket = NO_FD;

static void acquire_descriptor(void)
{
    if (!AcquireExternalFD())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
                errmsg("too many irregpu results are open in this connection"),
                errhint("Close some cursors, or raise max_files_per_process."));
}

static void wait_for(int socket, int socket_events, long timeout_ms)
{
    /* The wait takes a descriptor of its own, and without one it would fail obscurely. */
    acquire_descriptor();
    ReleaseExternalFD();
    int events =
        WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (socket == NO_FD ? WL_TIMEOUT : socket_events);
    WaitLatchOrSocket(MyLatch, events, socket, timeout_ms, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
}

/*
 * Waiting on the latch takes six system calls, and most replies come soon. A signal ends this wait
 * too, unless it has come just before.
 */
static bool is_readable_soon(int socket)
{
    CHECK_FOR_INTERRUPTS();
    pgstat_report_wait_start(PG_WAIT_EXTENSION);
    int ready = poll(&(struct pollfd){socket, POLLIN, 0}, 1, BRIEF_WAIT_MS);
    pgstat_report_wait_end();
    return ready > 0;
}

static void disconnect(Client *client)
{
    if (client->socket == NO_FD)
        return;
    close(client->socket);
    client->socket = NO_FD;
    dlist_delete(&client->link);
    ReleaseExternalFD();
}

static void keep_connection(Client *client)
{
    kept_socket = client->socket;
    client->socket = NO_FD;
    dlist_delete(&client->link);
}

static bool take_kept_connection(Client *client)
{
    if (kept_socket == NO_FD)
        return false;
    client->socket = kept_socket;
    kept_socket = NO_FD;
    dlist_push_head(&open_clients, &client->link);
    return true;
}

void client_drop_spool(Client *client)
{
    File spool = client->spool;
    if (!spool)
        return;
    client->spool = 0;
    open_spools--;
    FileClose(spool);
}

void client_close(Client *client)
{
    /* In this order: once the socket is closed, the engine lends the buffer to another. */
    if (client->buffer)
        munmap(client->buffer, BUFFER_BYTES);
    client->buffer = NULL;
    disconnect(client);
    client_drop_spool(client);
}

void client_leave(Client *client)
{
    if (mmap(client->buffer, BUFFER_BYTES, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, NO_FD, 0) == MAP_FAILED)
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("could not map a buffer: %m"));
    client->has_left = true;
    disconnect(client);
}

static __attribute__((noreturn)) void client_lost(void)
{
    /* At shutdown the engine may go before our own signal has been acted on. */
    CHECK_FOR_INTERRUPTS();
    ereport(
        ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("the irregpu engine ended unexpectedly"),
        errhint(
            "Run the query again, which starts a new engine. The server log says why this one ended."));
}

static void close_on_reset(void *client)
{
    client_close(client);
}

static bool try_connect(Client *client)
{
    for (;;) {
        acquire_descriptor();
        client->socket = wire_connect();
        if (client->socket != NO_FD) {
            dlist_push_head(&open_clients, &client->link);
            /* One is left over, so that the results that are open can still be read. */
            acquire_descriptor();
            ReleaseExternalFD();
            return true;
        }
        ReleaseExternalFD();
        if (errno == ENOENT || errno == ECONNREFUSED)
            return false;
        if (errno != EAGAIN && errno != EINTR)
            ereport(ERROR, errcode_for_socket_access(),
                    errmsg("could not connect to the irregpu engine: %m"));
        wait_for(NO_FD, 0, RETRY_MS);
    }
}

static void fail_to_start(void)
{
    ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("the irregpu engine did not start"),
            errhint("The server log says why."));
}

static void start_and_connect(Client *client)
{
    supervisor_check_installation();
    /* One backend starts it; the others wait here, out of their own patience, and take no slots. */
    double began = clock_ms();
    LOCKTAG tag;
    SET_LOCKTAG_ADVISORY(tag, InvalidOid, 0x69727265, 0x67707500, 0); /* "irregpu" */
    LockAcquire(&tag, ExclusiveLock, false, false);

    BackgroundWorkerHandle *supervisor = NULL;
    for (pid_t pid; !try_connect(client); wait_for(NO_FD, 0, RETRY_MS)) {
        if (supervisor && GetBackgroundWorkerPid(supervisor, &pid) == BGWH_STOPPED) {
            /* It also leaves when it finds that another has just started an engine. */
            if (!try_connect(client))
                fail_to_start();
            break;
        }
        if (supervisor_is_reserved && clock_ms() - began < RESERVED_PATIENCE_MS)
            continue;
        if (!supervisor)
            supervisor = supervisor_launch();
        if (!supervisor && clock_ms() - began > WORKER_SLOT_PATIENCE_MS)
            ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
                    errmsg("no background worker slot is free for the irregpu engine"),
                    errhint("Raise max_worker_processes, which is %d. To reserve one of them, add "
                            "irregpu to shared_preload_libraries.",
                            max_worker_processes));
        if (clock_ms() - began > START_PATIENCE_MS)
            fail_to_start();
    }
    LockRelease(&tag, ExclusiveLock, false);
}

static bool try_send(Client *client, const Message *message)
{
    WireResult result;
    while ((result = wire_send(client->socket, message, NO_FD)) == WIRE_WOULD_BLOCK)
        wait_for(client->socket, WL_SOCKET_WRITEABLE, -1);
    return result == WIRE_OK;
}

static WireResult try_receive(Client *client, Message *message, int *fd)
{
    static char room[MAX_ENCLOSED_BYTES];
    WireResult result;
    struct iovec enclosure;
    if (client->socket == NO_FD)
        return WIRE_CLOSED;
    do {
        if (!is_readable_soon(client->socket))
            wait_for(client->socket, WL_SOCKET_READABLE, -1);
        enclosure = (struct iovec){room, sizeof room};
        result = wire_receive_enclosed(client->socket, message, fd, &enclosure);
        if (result == WIRE_OK && message->type == MESSAGE_PROGRESS)
            progress_notice(&client->notices, message->progress);
    } while (result == WIRE_WOULD_BLOCK ||
             (result == WIRE_OK && message->type == MESSAGE_PROGRESS));
    if (result == WIRE_OK && message->type == MESSAGE_RESULT) {
        client->enclosed_bytes = enclosure.iov_len;
        client->enclosed = memcpy(palloc(enclosure.iov_len), room, enclosure.iov_len);
    }
    return result;
}

static void map_buffer(Client *client, int fd)
{
    struct stat file;
    bool whole = fstat(fd, &file) == 0 && file.st_size == BUFFER_BYTES;
    void *memory = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int cause = errno;
    close(fd);
    if (memory == MAP_FAILED)
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
                errmsg("could not map the irregpu engine's buffer: %s", strerror(cause)));
    client->buffer = memory;
    client_check(whole);
}

static bool greet(Client *client, const Message *request, Message *reply)
{
    int fd = NO_FD;
    WireResult result = try_send(client, request) ? try_receive(client, reply, &fd) : WIRE_CLOSED;
    if (fd != NO_FD)
        map_buffer(client, fd);
    if (result == WIRE_CLOSED)
        return false;
    if (result == WIRE_OTHER_VERSION)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the irregpu engine speaks protocol version %u, and this connection %d",
                       reply->version, PROTOCOL_VERSION),
                errdetail("irregpu was installed again while one of them was running."),
                supervisor_is_reserved
                    ? errhint("Restart the server, which has preloaded the old library.")
                    : errhint("Reconnect. An old engine leaves once its jobs have ended."));
    client_check(result == WIRE_OK);
    client_check(client->buffer || (reply->type != MESSAGE_READY && reply->type != MESSAGE_DONE));
    if (reply->type == MESSAGE_RESULT)
        (reply->result.keeps_connection && kept_socket == NO_FD ? keep_connection
                                                                : disconnect)(client);
    return true;
}

/*
 * An engine on its way out may still take a connection, only to drop it. That looks like a crash in
 * a job that has run at once. So the order is sent again without its key ahead, and a second crash
 * comes after the greeting.
 */
static bool connect_and_greet(Client *client, const Message *request, Message *reply,
                              EngineNeed need)
{
    Message without_key;
    for (int attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
        bool has_key = request->type == MESSAGE_OPEN_JOB && request->order.has_key_ahead;
        if (!(has_key && take_kept_connection(client)) && !try_connect(client)) {
            if (need == ONLY_IF_RUNNING)
                return false;
            start_and_connect(client);
        }
        double began = clock_ms();
        if (greet(client, request, reply))
            return true;
        client_close(client);
        if (!has_key)
            continue;
        if (clock_ms() - began > DROPPED_WITHIN_MS)
            break;
        without_key = *request;
        without_key.order.has_key_ahead = false;
        request = &without_key;
    }
    client_lost();
}

Client *client_open(const Message *request, Message *reply, EngineNeed need)
{
    Client *client = palloc(sizeof *client);
    *client = (Client){.socket = NO_FD, .on_reset = {close_on_reset, client, NULL}};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &client->on_reset);
    if (request->type == MESSAGE_OPEN_JOB)
        client->notices = progress_start(pstrdup(request->order.owner.function));
    volatile bool is_open = false;
    CLOSING_ON_ERROR(client, is_open = connect_and_greet(client, request, reply, need));
    return is_open ? client : NULL;
}

void client_send(Client *client, const Message *message)
{
    if (!client->has_left && !try_send(client, message))
        client_lost();
}

void client_receive(Client *client, Message *message)
{
    if (client->has_left) {
        *message = (Message){.type = MESSAGE_TAKEN, .progress.stopped = true};
        return;
    }
    WireResult result = try_receive(client, message, NULL);
    if (result == WIRE_CLOSED)
        client_lost();
    client_check(result == WIRE_OK);
}

bool client_ask(Client *client, const Message *request, MessageType answer, Message *reply)
{
    if (client->has_left)
        *reply = (Message){.type = MESSAGE_FAILED,
                           .failure = {.remedy = RUN_AGAIN, .retry = client->retry}};
    if (reply->type == MESSAGE_FAILED)
        return false;
    client_send(client, request);
    client_receive(client, reply);
    if (reply->type == MESSAGE_FAILED)
        return false;
    client_expect(reply, answer);
    return true;
}

void client_expect(Message *message, MessageType type)
{
    if (message->type == MESSAGE_FAILED)
        client_report(ERROR, &message->failure.error);
    client_check(message->type == type);
}

void client_check(bool reply_is_valid)
{
    if (!reply_is_valid)
        ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
                errmsg("the irregpu engine sent an invalid reply"));
}

void client_report(int level, Error *error)
{
    TERMINATE(error->message);
    TERMINATE(error->detail);
    TERMINATE(error->hint);
    const char *code = error->code;
    ereport(level, errcode(MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4])),
            errmsg_internal("%s", error->message),
            error->detail[0] ? errdetail_internal("%s", error->detail) : 0,
            error->hint[0] ? errhint("%s", error->hint) : 0);
}
