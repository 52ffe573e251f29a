/* A job's way in: it receives the inputs, and sends their rows to the device once that is known. */
#pragma once

#include <stdatomic.h>

#include "engine/device/buffers.h"
#include "engine/job/heaps.h"
#include "engine/job/placement.h"

typedef struct Incoming {
    Heaps *heaps;
    Workspace *on_host; /* only for an input that is to be prepared, which has workspaces */
    Workspace *on_gpu;  /* of its own */
    char *value;
    uint64_t received; /* rows, or bytes of a value */
    bool is_open;
} Incoming;

typedef struct Intake {
    const JobOrder *order;
    Assignment *assignment;
    Placement *placement;
    Monitor *monitor;
    pthread_mutex_t lock;
    Incoming incoming[MAX_INPUTS];
    Incoming shared; /* has the workspaces of all other inputs, in which the algorithm then runs */
    Stream *stream;
    atomic_uint copies_under_way;
} Intake;

/* Fills in the rest of an intake that has its first four fields. */
bool intake_open(Intake *intake);
void intake_close(Intake *intake);

/* Any number of threads may add rows. A failure shows in the monitor. */
void intake_add_chunk(Intake *intake, Buffer *buffer, const ChunkNote *note);
void intake_add_overflow(Intake *intake, const Buffer *buffer, const OverflowNote *note);
void intake_add_piece(Intake *intake, const Buffer *buffer, PieceNote note);

/* From now on the input's rows go to the result. */
bool intake_open_stream(Intake *intake, int input, JobResult *result);

/* Takes no more of the input. False if the job has stopped, or if the input is needed and not
 * whole. */
bool intake_end(Intake *intake, int input, bool is_needed);
uint64_t intake_rows(const Intake *intake);

/*
 * Settles the device, and returns the input's workspace there; for MAX_INPUTS, the shared one. An
 * input that is kept on the host settles nothing.
 */
Workspace *intake_place(Intake *intake, int input);
