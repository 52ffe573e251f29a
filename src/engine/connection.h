#pragma once

/* Answers one client until it hangs up. The caller closes the socket. */
void connection_serve(int socket);
