/* Shared by job.c, job_input.c, job_heaps.c, job_stream.c and job_output.c alone. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/algorithm.h"
#include "engine/job/job.h"
#include "engine/slabs.h"

typedef struct Overflow Overflow;
typedef struct Stream Stream;

struct Job {
    _Alignas(max_align_t) char parameters[MAX_PARAMETER_BYTES];
    JobOrder order;
    const Algorithm *algorithm;
    Monitor *monitor;
    double began;
    DeviceChoice choice;     /* the order's, until the arguments settle it */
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
    bool arguments_unpacked;
    char *pattern;
    size_t pattern_received;
    Stream *_Atomic stream; /* where the rows go, if the algorithm takes them as they come */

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

bool job_admit_rows(Job *job, uint64_t rows);

/* Needs the input's lock. */
bool job_open_heaps(Job *job);

/*
 * Turns the chunk's offsets into pointers, and returns the size of its overflow. In a stream,
 * the memory goes to `holding`, which must be empty.
 */
size_t job_keep_heap(Job *job, const Chunk *stored, const char *bytes, size_t used,
                     Block **holding);
void job_release_overflows(Job *job);

/* These wait while the stream holds enough. An overflow of any size is admitted alone. */
bool stream_admit_overflow(Job *job, size_t bytes);
void *stream_allocate(Job *job, size_t bytes, Block **holding);
void stream_add_chunk(Job *job, const Chunk *chunk, const char *heap, size_t heap_bytes);

/* Returns once the algorithm has taken every row. */
bool stream_finish(Job *job, uint64_t rows_sent);

bool stream_is_open(const Job *job);
void stream_destroy(Job *job);

/* Leaves the job with a published resident input, and a workspace on its device. */
bool job_finish_input(Job *job, uint64_t rows_sent);

/* The same, and then starts the result. */
bool job_start_result(Job *job, uint64_t rows_sent);
