/* A backend's connection to the engine. Every wait in here can be cancelled. */
#pragma once

#include "common/wire.h"
#include "lib/ilist.h"
#include "pg/connection/progress.h"
#include "storage/fd.h"

typedef struct Client {
    int socket;
    void *buffer;   /* the shared buffer, if the engine sent one */
    char *enclosed; /* the rows of a RESULT, which comes without a buffer */
    size_t enclosed_bytes;
    ProgressNotices notices;
    MemoryContextCallback on_reset;
    dlist_node link;
    struct RowStream *result; /* NULL while its job is reading its inputs */
    Retry retry;              /* what its job came with; once it has left, what to come back with */
    bool has_left;
    File spool; /* a temporary file with its result, or 0 */
} Client;

/* Those that are connected, the newest first. */
extern dlist_head open_clients;

/* How many have a spool. Whoever opens one counts it. */
extern int open_spools;

typedef enum EngineNeed { START_ENGINE, ONLY_IF_RUNNING } EngineNeed;

/*
 * Sends the first message and receives its first reply, which may be FAILED. Returns NULL if there
 * is no engine and none was to be started. The client closes with the current memory context, or
 * at once if the reply is a RESULT.
 */
Client *client_open(const Message *request, Message *reply, EngineNeed need);
void client_close(Client *client);

/*
 * Ends the job, but lets whoever is using the client go on. The buffer becomes blank memory of the
 * backend's own, and any rows that are still sent are answered as if the job had stopped.
 */
void client_leave(Client *client);
void client_drop_spool(Client *client);

void client_send(Client *client, const Message *message);

/* Turns any PROGRESS that comes first into notices. */
void client_receive(Client *client, Message *message);

/* Sends a request and receives its reply. Returns false if that, or the last, says that the job has
 * failed. */
bool client_ask(Client *client, const Message *request, MessageType answer, Message *reply);

/* Raises the error in a FAILED message, and refuses any other of the wrong type. */
void client_expect(Message *message, MessageType type);
void client_check(bool reply_is_valid);

/* A cursor that fails in a subtransaction keeps its memory, and so would keep its job. */
#define CLOSING_ON_ERROR(client, statement)                                                        \
    PG_TRY();                                                                                      \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    PG_CATCH();                                                                                    \
    {                                                                                              \
        client_close(client);                                                                      \
        PG_RE_THROW();                                                                             \
    }                                                                                              \
    PG_END_TRY()

/* Reports an error or notice from the engine. */
void client_report(int level, Error *error);

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')
