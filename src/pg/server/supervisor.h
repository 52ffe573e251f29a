/* The background worker that starts the engine, reaps it, and never outlives it or leaves it. */
#pragma once

#include "postmaster/bgworker.h"

#define LIBRARY_NAME "$libdir/irregpu"

/* Returns NULL if no worker slot is free. */
BackgroundWorkerHandle *supervisor_launch(void);

PGDLLEXPORT void irregpu_supervisor_main(Datum argument);
