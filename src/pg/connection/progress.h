/* Tells the user every few seconds how a long job is doing. */
#pragma once

#include "common/protocol.h"

typedef struct ProgressNotices {
    const char *function; /* NULL: say nothing */
    double began_ms;
    double last_ms;
    int hopeless_looks;
} ProgressNotices;

ProgressNotices progress_start(const char *function);

/* It ends the statement if the job waits for memory that may never be freed. */
void progress_notice(ProgressNotices *notices, Progress progress);

const char *phase_name(uint32_t phase);
