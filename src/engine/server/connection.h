#pragma once

#include "common/error.h"

/* Answers one client until it hangs up. The caller closes the socket. */
void connection_serve(int socket);

/* Answers its first message with the error, and does not wait long for that message. */
void connection_refuse(int socket, const Error *error);
