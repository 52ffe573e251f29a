/* A backend's connection to the engine. Every wait in here can be cancelled. */
#pragma once

#include "common/wire.h"
#include "pg/connection/progress.h"

typedef struct Client {
    int socket;
    void *buffer; /* the shared buffer, if the engine sent one */
    ProgressNotices notices;
    MemoryContextCallback on_reset;
} Client;

typedef enum EngineNeed { START_ENGINE, ONLY_IF_RUNNING } EngineNeed;

/*
 * Sends the first message and receives its first reply, which may be FAILED. Returns NULL if there
 * is no engine and none was to be started. The client closes with the current memory context.
 */
Client *client_open(const Message *request, Message *reply, EngineNeed need);
void client_close(Client *client);
uint32 client_open_count(void);

void client_send(Client *client, const Message *message);

/* Turns any PROGRESS that comes first into notices. */
void client_receive(Client *client, Message *message);

/* Sends a request and receives its reply. Returns false if that says that the job has failed. */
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
