/* Shared by job.c, job_input.c, job_heaps.c and job_output.c alone. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/algorithm.h"
#include "engine/job.h"
#include "engine/slabs.h"

typedef struct Overflow Overflow;

struct Job {
    _Alignas(max_align_t) char parameters[MAX_PARAMETER_BYTES];
    JobOrder order;
    const Algorithm *algorithm;
    Monitor *monitor;
    double began;
    atomic_uint device_kind; /* DEVICE_KINDS until it is known */

    /* The input starts on the host. It is placed once it is clear where it will be worked on. */
    pthread_mutex_t input_lock;
    Input input;
    Workspace *heaps; /* what its cells of text, lists and blobs point at, until it is placed */
    Slabs heap_slabs;
    Overflow *overflows; /* whose chunks are still to come */
    bool input_placed;
    bool input_closed;
    atomic_uint copies_under_way;
    char *arguments;
    size_t arguments_received;

    Assignment assignment;
    void *result;
    uint64_t next_row;
    bool at_end;
};

/* What stays resident for any algorithm. */
typedef struct Built {
    void *data;
    Dictionary dictionary;
} Built;

bool job_fail_protocol(Job *job, const char *request);

/* The first needs the input's lock. The second turns the chunk's offsets into pointers. */
bool job_open_heaps(Job *job);
void job_keep_heap(Job *job, const Chunk *stored, const char *bytes, size_t used);

/* Leaves the job with a published resident input, and a workspace on its device. */
bool job_finish_input(Job *job, uint64_t rows_sent);
