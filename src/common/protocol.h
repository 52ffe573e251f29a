/*
 * What a backend and the engine say to each other. A connection has one purpose, set by its first
 * message; any request may be answered with FAILED.
 *
 *   OPEN_JOB -> READY, then CHUNK -> TAKEN ..., RUN -> PROGRESS ... DONE, FETCH -> BATCH ...
 *   JOIN_JOB -> READY, then CHUNK -> TAKEN ...                 (a parallel worker)
 *   LIST_DEVICES -> DEVICE ... END
 *   LIST_JOBS -> JOB ... END
 *
 * READY carries a shared buffer of two slots. Rows travel through one slot while the other is
 * being filled or read. Closing the connection gives the buffer back and ends the job.
 */
#pragma once

#include "common/chunk.h"
#include "common/error.h"

/* Raise it with any change to this file or to an algorithm's parameters. */
#define PROTOCOL_VERSION 1

/* Relative to the data directory, whose own path may be too long for a socket address. */
#define ENGINE_SOCKET_PATH "pg_stat_tmp/irregpu.sock"
#define ENGINE_LOCK_PATH "pg_stat_tmp/irregpu.lock"

/* The descriptors that the engine is started with. */
enum { ENGINE_LIFELINE_FD = 0, ENGINE_LISTENER_FD = 3, ENGINE_LOCK_FD = 4 };

#define SLOT_COUNT 2
#define SLOT_BYTES ((size_t)2 << 20)
#define BUFFER_BYTES (SLOT_COUNT * SLOT_BYTES)

#define MAX_GPUS 16
#define MAX_THREADS 256
#define MAX_FIGURES 12
#define MAX_PARAMETER_BYTES 256
#define NAME_BYTES 32

typedef enum AlgorithmId { ALGORITHM_SHORTEST_PATHS, ALGORITHM_COUNT } AlgorithmId;
typedef enum DeviceKind { DEVICE_CPU, DEVICE_GPU, DEVICE_KINDS } DeviceKind;
typedef enum DeviceChoice { CHOOSE_AUTO, CHOOSE_GPU, CHOOSE_CPU } DeviceChoice;
typedef enum Phase { PHASE_READ, PHASE_BUILD, PHASE_COMPUTE, PHASE_RETURN, PHASE_COUNT } Phase;

typedef enum MessageType {
    MESSAGE_OPEN_JOB,
    MESSAGE_JOIN_JOB,
    MESSAGE_LIST_DEVICES,
    MESSAGE_LIST_JOBS,
    MESSAGE_CHUNK,
    MESSAGE_RUN,
    MESSAGE_FETCH,
    MESSAGE_READY,
    MESSAGE_TAKEN,
    MESSAGE_PROGRESS,
    MESSAGE_DONE,
    MESSAGE_BATCH,
    MESSAGE_DEVICE,
    MESSAGE_JOB,
    MESSAGE_END,
    MESSAGE_FAILED,
} MessageType;

typedef struct GpuList {
    bool all;
    uint32_t count;
    int32_t ordinals[MAX_GPUS];
} GpuList;

/* The server-wide settings. Zero leaves the choice to the engine. */
typedef struct Settings {
    uint32_t threads;
    uint64_t host_memory_limit;
    uint64_t gpu_memory_limit;
    GpuList gpus;
} Settings;

typedef struct JobOwner {
    int32_t pid;
    uint32_t role;
    char function[NAME_BYTES];
} JobOwner;

typedef struct JobOrder {
    Settings settings;
    JobOwner owner;
    uint32_t algorithm;
    uint32_t device_choice;
    uint32_t columns;
    double expected_rows;
    char parameters[MAX_PARAMETER_BYTES];
} JobOrder;

typedef struct ChunkNote {
    uint32_t slot;
    uint32_t rows;
    uint64_t position;
    bool has_nulls;
} ChunkNote;

typedef struct Progress {
    uint32_t phase;
    double fraction;
    bool stopped; /* the job has failed: stop reading, and send RUN to learn why */
} Progress;

typedef struct Figure {
    char name[NAME_BYTES];
    int64_t value;
} Figure;

typedef struct JobReport {
    uint64_t rows;
    uint32_t columns;
    uint32_t device;
    char method[NAME_BYTES];
    double build_ms;
    double compute_ms;
    uint32_t figure_count;
    Figure figures[MAX_FIGURES];
    Error notice; /* none if its message is empty */
} JobReport;

typedef struct BatchNote {
    uint32_t slot;
    uint32_t rows; /* in the reply */
    uint64_t first_row;
} BatchNote;

typedef struct DeviceStatus {
    uint32_t kind;
    int32_t ordinal; /* -1 for the CPU, and where there is no GPU to number */
    uint32_t threads;
    char name[128];
    char problem[256]; /* empty if the device is usable */
    uint64_t memory_total;
    uint64_t memory_limit;
    uint64_t memory_used;
    uint64_t memory_pooled;
} DeviceStatus;

typedef struct JobStatus {
    JobOwner owner;
    uint32_t device; /* DEVICE_KINDS until it is chosen */
    Progress progress;
    double elapsed_ms;
} JobStatus;

typedef struct Failure {
    Error error;
    bool cpu_may_succeed;
} Failure;

typedef struct Message {
    uint32_t version; /* first in every version */
    uint32_t type;
    union {
        JobOrder order;      /* OPEN_JOB */
        uint64_t job_id;     /* JOIN_JOB, READY */
        Settings settings;   /* LIST_DEVICES */
        ChunkNote chunk;     /* CHUNK */
        uint64_t rows_sent;  /* RUN */
        BatchNote batch;     /* FETCH, BATCH */
        Progress progress;   /* TAKEN, PROGRESS */
        JobReport report;    /* DONE */
        DeviceStatus device; /* DEVICE */
        JobStatus job;       /* JOB */
        Failure failure;     /* FAILED */
    };
} Message;

static inline uint32_t slot_capacity(int columns)
{
    return SLOT_BYTES / chunk_bytes(1, columns, true) / 64 * 64;
}

static inline Chunk slot_chunk(void *buffer, uint32_t slot, int columns, bool with_nulls)
{
    return chunk_over((char *)buffer + slot * SLOT_BYTES, slot_capacity(columns), columns,
                      with_nulls);
}
