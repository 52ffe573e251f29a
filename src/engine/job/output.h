/* A job's way out: its result is a sequence of batches, which can be replayed from the start. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "engine/device/buffers.h"

typedef struct Output {
    const RowShape *shape;
    const Assignment *assignment;
    JobResult *result;
    uint64_t next_row;
    bool at_end;
} Output;

/* Fills the slot with the batch that has the row, and all of `batch` but its report and notices. */
bool output_fetch(Output *output, Buffer *buffer, Fetch fetch, Batch *batch);
