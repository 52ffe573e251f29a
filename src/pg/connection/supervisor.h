/* The background worker that starts the engine, waits for it, and kills it on exit. */
#pragma once

#include "postmaster/bgworker.h"

#define LIBRARY_NAME "$libdir/irregpu"

/* For a library that is being preloaded: has the postmaster keep a supervisor running. */
void supervisor_reserve(void);
extern bool supervisor_is_reserved;

/* Raises an error if no supervisor could start an engine. */
void supervisor_check_installation(void);

/* Returns NULL if no worker slot is free. */
BackgroundWorkerHandle *supervisor_launch(void);

PGDLLEXPORT void irregpu_supervisor_main(Datum argument);
