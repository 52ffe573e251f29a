#pragma once

#include "common/protocol.h"

/* Waits for the message that says what a client wants. False if there will be none. */
bool connection_await(int socket, Message *request);

/*
 * Answers that until the client hangs up or has a whole result. Returns whether the client has been
 * told to keep the connection for another request. Otherwise the caller closes the socket.
 */
bool connection_serve(int socket, const Message *request, bool may_keep);

/* Answers its first message with the error, and does not wait long for that message. */
void connection_refuse(int socket, const Error *error);
