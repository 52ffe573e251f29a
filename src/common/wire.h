/* Whole messages over a Unix packet socket, each with at most one file descriptor. */
#pragma once

#include "common/protocol.h"

#define NO_FD (-1)

typedef enum WireResult {
    WIRE_OK,
    WIRE_WOULD_BLOCK,
    WIRE_CLOSED,
    WIRE_OTHER_VERSION,
    WIRE_GARBLED,
} WireResult;

/* A non-blocking connection to the engine, or NO_FD with errno set. */
int wire_connect(void);

Message message_make(MessageType type);
WireResult wire_send(int socket, const Message *message, int fd);

/* With fd NULL, a descriptor that comes along is discarded. */
WireResult wire_receive(int socket, Message *message, int *fd);
