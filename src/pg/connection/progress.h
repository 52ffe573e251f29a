/* Tells the user every few seconds how a long job is doing. */
#pragma once

#include "common/protocol.h"

typedef struct ProgressNotices {
    const char *function; /* NULL: say nothing */
    double began_ms;
    double last_ms;
} ProgressNotices;

ProgressNotices progress_start(const char *function);
void progress_notice(ProgressNotices *notices, Progress progress);

const char *phase_name(uint32_t phase);
