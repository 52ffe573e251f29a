/*
 * What a backend and the engine say to each other. A connection has one purpose, set by its first
 * message; any request may be answered with FAILED.
 *
 *   OPEN_JOB -> READY, once it is the job's turn. Then, for each input:
 *       RECALL -> NOTES         what backends have found out about the pages of its tables
 *       FIND -> FOUND           is it resident? This may come before or after its rows
 *       REMEMBER -> TAKEN       what this one has found out
 *       PIECE -> TAKEN ...      its bytes, if it is a value that is too long for the order
 *       START -> TAKEN          ahead of a streamed input, which comes last
 *       CHUNK -> TAKEN ...      its rows
 *       OVERFLOW -> TAKEN ...   ahead of a chunk, its blobs, if they do not fit in its slot
 *     and then
 *       RUN -> DONE             with the first batch of the result
 *       FETCH -> BATCH ...
 *   OPEN_JOB with keys ahead -> READY as above, unless all those inputs are resident. If they are:
 *       -> DONE, and then FETCH -> BATCH ...
 *       -> RESULT               which encloses all the rows, if they are few. The job has ended,
 *                               and the connection may be kept for another such order.
 *   JOIN_JOB -> READY, then CHUNK or OVERFLOW -> TAKEN ...        (a parallel worker)
 *   LIST_DEVICES -> DEVICE ... END
 *   LIST_JOBS -> JOB ... END
 *   LIST_RESIDENTS or EVICT -> RESIDENT ... END
 *
 * While a reply is long in coming, PROGRESS messages precede it.
 *
 * READY, or a DONE that comes in its place, carries a shared buffer of two slots. Rows travel
 * through one slot while the other is being filled or read. Closing the connection gives the buffer
 * back and ends the job.
 */
#pragma once

#include "common/algorithms.h"
#include "common/chunk.h"
#include "common/error.h"
#include "common/hash.h"

/* Raise it with any change to this file or to an algorithm's parameters. */
#define PROTOCOL_VERSION 18

/* Relative to the data directory, whose own path may be too long for a socket address. */
#define ENGINE_SOCKET_PATH "pg_stat_tmp/irregpu.sock"
#define ENGINE_LOCK_PATH "pg_stat_tmp/irregpu.lock"

/* The descriptors that the engine is started with. Settings come down the lifeline. */
enum { ENGINE_LIFELINE_FD = 0, ENGINE_LISTENER_FD = 3, ENGINE_LOCK_FD = 4 };

#define SLOT_COUNT 2
#define SLOT_BYTES ((size_t)2 << 20)
#define BUFFER_BYTES (SLOT_COUNT * SLOT_BYTES)

/* With strings, lists or blobs, the cells take this part of a slot, and a heap of those the rest.
 */
#define SLOT_HEAP_OFFSET (SLOT_BYTES / 4)
#define SLOT_HEAP_BYTES (SLOT_BYTES - SLOT_HEAP_OFFSET)
#define MAX_TEXT_BYTES 8191

/* Linux would need a large run of free pages for a longer packet. */
#define MAX_ENCLOSED_BYTES ((size_t)88 << 10)

#define MAX_INPUTS 4
#define MAX_NOTICES 6
#define MAX_RESULT_COLUMNS 64
#define MAX_GPUS 16
#define MAX_THREADS 256
#define MAX_DETAILS 12
#define MAX_PARAMETER_BYTES 320
#define SHORT_VALUE_BYTES 1024
#define NAME_BYTES 32

typedef enum DeviceKind { DEVICE_CPU, DEVICE_GPU, DEVICE_KINDS } DeviceKind;
typedef enum DeviceChoice { CHOOSE_AUTO, CHOOSE_GPU, CHOOSE_CPU, FALL_BACK_ON_CPU } DeviceChoice;
typedef enum Phase {
    PHASE_READ,
    PHASE_BUILD,
    PHASE_COMPUTE,
    PHASE_RETURN,
    PHASE_WAIT,
    PHASE_COUNT
} Phase;

typedef enum MessageType {
    MESSAGE_OPEN_JOB,
    MESSAGE_JOIN_JOB,
    MESSAGE_LIST_DEVICES,
    MESSAGE_LIST_JOBS,
    MESSAGE_LIST_RESIDENTS,
    MESSAGE_EVICT,
    MESSAGE_RECALL,
    MESSAGE_FIND,
    MESSAGE_REMEMBER,
    MESSAGE_CHUNK,
    MESSAGE_OVERFLOW,
    MESSAGE_PIECE,
    MESSAGE_START,
    MESSAGE_RUN,
    MESSAGE_FETCH,
    MESSAGE_READY,
    MESSAGE_NOTES,
    MESSAGE_FOUND,
    MESSAGE_TAKEN,
    MESSAGE_PROGRESS,
    MESSAGE_DONE,
    MESSAGE_RESULT,
    MESSAGE_BATCH,
    MESSAGE_DEVICE,
    MESSAGE_JOB,
    MESSAGE_RESIDENT,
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
    uint32_t age_ms; /* since the sender read them */
    uint64_t host_memory_limit;
    uint64_t gpu_memory_limit;
    GpuList gpus;
} Settings;

typedef struct JobOwner {
    int32_t pid;
    uint32_t role;
    uint32_t open_jobs;     /* this one, and the others that the backend has not closed */
    uint32_t keeps_results; /* their results cannot all be spooled */
    char function[NAME_BYTES];
} JobOwner;

/*
 * In a slot, a cell that is no number is an offset in slot_heap(). Text ends with a NUL, and the
 * engine numbers it. The blobs of a chunk that has an overflow are all in that instead.
 */
typedef enum CellKind { CELL_NUMBER, CELL_TEXT, CELL_LIST, CELL_BLOB, CELL_KINDS } CellKind;

typedef struct RowShape {
    int columns;
    int counts[CELL_KINDS];
    uint8_t kinds[MAX_COLUMNS];
} RowShape;

typedef enum InputKind { NO_INPUT, ROW_INPUT, VALUE_INPUT } InputKind;

/* Each family's parameters.h names the places of its inputs. */
typedef struct InputOrder {
    uint32_t kind;
    uint32_t has_known_size; /* a table's expected rows are about right, unlike a query's */
    double expected_rows;
    uint64_t bytes; /* of a value */
    union {
        RowShape shape;
        char short_value[SHORT_VALUE_BYTES + 1];
    };
} InputOrder;

/* What a job that is run again brings from its last attempt. All zero for the first. */
typedef struct Retry {
    uint64_t ticket;         /* its place in the queue */
    uint64_t claim;          /* the memory to wait for */
    uint32_t device_kind;    /* of the claim */
    uint32_t waits_for_idle; /* it has lost patience with idle jobs */
    uint32_t
        is_frugal; /* it is to do without an older version of its input, and without an index */
} Retry;

/* The next bytes of a value, which fill the buffer from its start. */
typedef struct PieceNote {
    uint32_t input;
    uint32_t bytes;
} PieceNote;

typedef struct ChunkNote {
    uint32_t input;
    uint32_t slot;
    uint32_t rows;
    uint32_t heap_bytes;
    uint64_t position;
    uint8_t has_nulls;
} ChunkNote;

/* The next bytes of a chunk's overflow, which fill the slot from its start. */
typedef struct OverflowNote {
    uint32_t input;
    uint32_t slot;
    uint32_t bytes;
    uint64_t total_bytes; /* a multiple of 8 */
    uint64_t position;    /* of the chunk */
} OverflowNote;

typedef struct Welcome {
    uint64_t job_id;
    uint32_t prepared_inputs; /* a bit for each; they are sent after the others */
    uint32_t streamed_inputs; /* and these last */
    Digest secret; /* for hashes; it lasts as long as the engine and its resident inputs */
} Welcome;

/* Where an input came from. As a filter, a relation of 0 matches everything. */
typedef struct Provenance {
    uint32_t database;
    uint32_t relation;
} Provenance;

/* A part is a run of a table's pages. A chunk's position has its part's index in the upper half. */
#define MAX_PARTS 32768
#define NO_PART UINT16_MAX

typedef struct PartKey {
    uint64_t place; /* the same in every version of the input; they ascend */
    Digest rows;    /* zero if it has none */
} PartKey;

/*
 * Slot 0 has a PartKey for each part. Unless the input is found, the reply leaves a byte there for
 * each, which is 1 if its rows are wanted.
 */
typedef struct ResidentKey {
    Digest exact;   /* equal only for inputs with the same rows */
    Digest lineage; /* equal only for inputs whose rows are the same where their parts are */
    Digest
        variant; /* equal for the versions of one query with the same values, such as a tenant's */
    Digest family; /* equal for the versions of one input */
    Provenance provenance;
    uint32_t input;
    uint32_t versions; /* how many of its family a device keeps */
    uint32_t part_count;
    uint32_t can_send_parts; /* no rows have been sent yet, and any parts can be */
} ResidentKey;

typedef struct JobOrder {
    Settings settings;
    JobOwner owner;
    uint32_t algorithm;
    uint32_t device_choice;
    uint64_t work; /* if the backend knows it, and it is not the number of rows */
    Retry retry;
    /* Those of its tables, if the backend has been able to work out all. No parts come with them.
     */
    ResidentKey keys_ahead[MAX_INPUTS];
    uint32_t has_key_ahead;
    uint32_t has_other_encoding; /* its text is not in UTF-8 */
    InputOrder inputs[MAX_INPUTS];
    char parameters[MAX_PARAMETER_BYTES];
    RowShape output;
} JobOrder;

/* Page notes are bytes in slot 0, which only backends understand. */
typedef struct NotesKey {
    Digest tables;
    Digest lineage; /* for RECALL: if there are no notes, one job at a time reads this */
    Provenance provenance;
    uint32_t bytes;
} NotesKey;

typedef enum IndexState {
    NO_INDEX,
    INDEX_BUILDING,
    INDEX_READY,
    INDEX_OUTDATED,
    INDEX_UNSUITABLE
} IndexState;

typedef struct ResidentStatus {
    Provenance provenance;
    char type[NAME_BYTES];
    uint32_t device;
    uint32_t jobs;
    uint64_t rows;
    uint64_t bytes[DEVICE_KINDS];
    uint64_t hits;
    double idle_ms;
    double index_progress;
    uint32_t index_state;
} ResidentStatus;

typedef struct Progress {
    uint32_t phase;
    double fraction;
    bool stopped;        /* the job has failed: stop reading, and send RUN to learn why */
    int32_t awaited_pid; /* of a long silent backend whose memory it waits for, or 0 */
} Progress;

typedef struct Detail {
    char name[NAME_BYTES];
    bool is_real;
    Value value;
} Detail;

/* A result is computed a part at a time, so each batch brings these up to date. */
typedef struct JobReport {
    uint32_t device;
    bool resident;
    char method[NAME_BYTES];
    double build_ms;
    double compute_ms;
    uint32_t detail_count;
    Detail details[MAX_DETAILS];
} JobReport;

typedef struct Fetch {
    uint32_t slot;
    uint64_t row;
} Fetch;

/* The batch that holds the row asked for, or the last one if there is no such row. */
typedef struct Batch {
    uint64_t first_row;
    uint32_t rows;
    uint32_t text_bytes; /* in the slot's heap */
    uint64_t peak_bytes; /* of the job so far, on the host and its device together */
    bool is_last;
    JobReport report;
    Error notices[MAX_NOTICES]; /* in DONE; those with a message */
} Batch;

/* Its packet goes on with the rows, as a chunk with NULLs and no room to spare, and their text. */
typedef struct WholeResult {
    Batch batch;
    bool keeps_connection;
} WholeResult;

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

typedef enum Remedy { NO_REMEDY, RUN_ON_CPU, RUN_AGAIN } Remedy;

typedef struct Failure {
    Error error;
    uint32_t remedy;
    Retry retry;
} Failure;

/* Only an order and what has a batch may be larger than a Failure; see wire.c. */
typedef struct Message {
    uint32_t version; /* first in every version */
    uint32_t type;
    union {
        JobOrder order;          /* OPEN_JOB */
        Welcome welcome;         /* JOIN_JOB, READY */
        Settings settings;       /* LIST_DEVICES */
        Provenance filter;       /* LIST_RESIDENTS, EVICT */
        ResidentKey key;         /* FIND */
        bool found;              /* FOUND */
        NotesKey notes;          /* RECALL, NOTES, REMEMBER */
        ChunkNote chunk;         /* CHUNK */
        OverflowNote overflow;   /* OVERFLOW */
        PieceNote piece;         /* PIECE */
        uint64_t rows_sent;      /* RUN, of all the inputs */
        Fetch fetch;             /* FETCH */
        Batch batch;             /* DONE (in slot 0), BATCH */
        WholeResult result;      /* RESULT */
        Progress progress;       /* TAKEN, PROGRESS */
        DeviceStatus device;     /* DEVICE */
        JobStatus job;           /* JOB */
        ResidentStatus resident; /* RESIDENT */
        Failure failure;         /* FAILED */
    };
} Message;

static inline bool provenance_matches(Provenance own, Provenance filter)
{
    return !filter.relation || (own.relation == filter.relation && own.database == filter.database);
}

static inline void shape_add(RowShape *shape, CellKind kind)
{
    shape->kinds[shape->columns++] = kind;
    shape->counts[kind]++;
}

static inline bool is_text_column(const RowShape *shape, int column)
{
    return shape->kinds[column] == CELL_TEXT;
}

static inline bool shape_has_heap(const RowShape *shape)
{
    return shape->counts[CELL_NUMBER] < shape->columns;
}

static inline char *slot_start(void *buffer, uint32_t slot)
{
    return (char *)buffer + slot * SLOT_BYTES;
}

static inline Chunk slot_chunk(void *buffer, uint32_t slot, const RowShape *shape, bool with_nulls)
{
    size_t bytes = shape_has_heap(shape) ? SLOT_HEAP_OFFSET : SLOT_BYTES;
    size_t capacity = bytes / chunk_bytes(1, shape->columns, true) / 32 * 32;
    return chunk_over(slot_start(buffer, slot), capacity, shape->columns, with_nulls);
}

static inline char *slot_heap(void *buffer, uint32_t slot)
{
    return slot_start(buffer, slot) + SLOT_HEAP_OFFSET;
}
