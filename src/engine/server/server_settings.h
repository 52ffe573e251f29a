/*
 * The server-wide settings, as the supervisor last sent them. A backend's own copy will not do: it
 * is stale during a long statement, and a client's startup options can knock it back to the
 * default.
 */
#pragma once

#include "common/protocol.h"

void server_settings_take(const Settings *latest);

/* If a backend has just seen a reload that the supervisor has not yet sent, this waits briefly. */
Settings server_settings_for(const Settings *seen);
