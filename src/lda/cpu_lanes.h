/* A pass of the sampler on the CPU's threads, each with tables of its own. */
#pragma once

#include "engine/cpu.h"
#include "lda/ops.h"

#define SEGMENT_TOPICS 32

/* One thread's tables, indexed by topic. The first three are zero at the start of a pass. */
typedef struct Lane {
    uint32_t *counts;
    uint32_t *totals;
    uint64_t *present; /* a bit for each topic */
    uint32_t *weights;
    uint64_t *prior_ends;
    uint8_t *stripes; /* the stripe of each topic's entry in the current row */
} Lane;

typedef void LaneTask(const Sweep *sweep, const Lane *lane, Range items);

/* Runs a task over `count` items, and then adds the lanes' `totals` to those of sweep->next. */
bool run_on_lanes(Workspace *workspace, const Sweep *sweep, Scratch *scratch, LaneTask *task,
                  size_t count, size_t grain);
