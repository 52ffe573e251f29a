/* Whole messages over a Unix packet socket, each with at most one file descriptor. */
#pragma once

#include <sys/uio.h>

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

/* Sends a RESULT. `pieces` are what it encloses, after a first that is left for the message. */
WireResult wire_send_enclosing(int socket, const Message *message, struct iovec *pieces,
                               size_t count);

/* With fd NULL, a descriptor that comes along is discarded. */
WireResult wire_receive(int socket, Message *message, int *fd);

/* `enclosure` is room for what a RESULT encloses, and is left with the length of that. */
WireResult wire_receive_enclosed(int socket, Message *message, int *fd, struct iovec *enclosure);
