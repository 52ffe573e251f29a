/*
 * Rows that are used as they come. Readers queue chunks up to a budget, while a thread of the job's
 * own gives the algorithm all those that were queued before, and frees them.
 */
#include <unistd.h>

#include "engine/device/devices.h"
#include "engine/job/job_internal.h"
#include "engine/threads.h"

/* Enough that the threads seldom wait for one another at the end of a queue. */
#define QUEUED_BYTES_PER_THREAD ((size_t)8 << 20)
#define QUEUED_CHUNKS 1024
#define QUEUED_SHARE_OF_LIMIT 16
#define OVERFLOW_WAIT_US 500

typedef struct Queue {
    size_t count;
    size_t bytes;
    Chunk chunks[QUEUED_CHUNKS];
    Block *holdings[QUEUED_CHUNKS];
} Queue;

struct Stream {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t budget;   /* of a queue, in bytes */
    size_t incoming; /* in overflows whose chunks are still to come */
    uint64_t rows;
    atomic_bool closed;
    Queue *waiting;
    Queue *taken;
    Queue queues[2];
};

/* Once the job has stopped it only frees, so no reader waits for long. */
static void *take_queues(void *context)
{
    Job *job = context;
    Stream *stream = job->stream;
    pthread_mutex_lock(&stream->lock);
    while (stream->waiting->count > 0 || !stream->closed) {
        Queue *queue = stream->waiting;
        if (queue->count == 0) {
            pthread_cond_wait(&stream->changed, &stream->lock);
            continue;
        }
        stream->waiting = stream->taken;
        stream->taken = queue;
        pthread_cond_broadcast(&stream->changed);
        pthread_mutex_unlock(&stream->lock);
        if (monitor_running(job->monitor))
            job->algorithm->take_rows(job->result, queue->chunks, queue->count);
        for (size_t i = 0; i < queue->count; i++)
            holding_release(queue->holdings[i]);
        pthread_mutex_lock(&stream->lock);
        queue->count = queue->bytes = 0;
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

bool job_open_stream(Job *job)
{
    if (!job->algorithm->take_rows)
        return job_fail_protocol(job, "stream");
    Stream *stream =
        job_start_result(job, 0) ? ALLOCATE_ZEROED(job->assignment.host, Stream, 1) : NULL;
    if (!stream)
        return false;
    stream->budget =
        __atomic_load_n(&devices_cpu()->limit, __ATOMIC_RELAXED) / QUEUED_SHARE_OF_LIMIT;
    stream->waiting = &stream->queues[0];
    stream->taken = &stream->queues[1];
    pthread_mutex_init(&stream->lock, NULL);
    pthread_cond_init(&stream->changed, NULL);
    monitor_enter(job->monitor, PHASE_COMPUTE);
    job->stream = stream;
    int cause = pthread_create(&stream->thread, NULL, take_queues, job);
    stream->closed = cause != 0;
    if (cause == 0)
        return true;
    Error error = threads_refusal(cause);
    return monitor_fail(job->monitor, &error);
}

bool stream_is_open(const Job *job)
{
    return job->stream && !job->stream->closed;
}

static bool is_idle(const Stream *stream)
{
    return stream->waiting->count + stream->taken->count == 0;
}

static bool has_room(const Stream *stream)
{
    const Queue *queue = stream->waiting;
    unsigned threads = threads_limit();
    return queue->bytes <= stream->budget && queue->count < QUEUED_CHUNKS &&
           (queue->count < threads || queue->bytes < threads * QUEUED_BYTES_PER_THREAD);
}

/* Returns with the lock held. */
static void lock_when(Stream *stream, bool (*condition)(const Stream *))
{
    pthread_mutex_lock(&stream->lock);
    while (!condition(stream))
        pthread_cond_wait(&stream->changed, &stream->lock);
}

/* It polls, since the reader of an overflow that it waits for may have gone. */
bool stream_admit_overflow(Job *job, size_t bytes)
{
    Stream *stream = job->stream;
    for (; monitor_running(job->monitor); usleep(OVERFLOW_WAIT_US)) {
        lock_when(stream, has_room);
        size_t held = stream->incoming + stream->waiting->bytes + stream->taken->bytes;
        bool admitted = held == 0 || held + bytes <= 2 * stream->budget;
        stream->incoming += admitted ? bytes : 0;
        pthread_mutex_unlock(&stream->lock);
        if (admitted)
            return true;
    }
    return false;
}

static void *allocate_for(Monitor *monitor, size_t bytes, Block **holding)
{
    Workspace *workspace = monitor ? workspace_open(devices_cpu(), monitor) : NULL;
    void *memory = workspace ? workspace_allocate(workspace, bytes) : NULL;
    if (memory)
        workspace_hand_over(workspace, holding);
    workspace_close(workspace);
    return memory;
}

void *stream_allocate(Job *job, size_t bytes, Block **holding)
{
    Stream *stream = job->stream;
    lock_when(stream, has_room);
    pthread_mutex_unlock(&stream->lock);
    Monitor *first_try = monitor_create_part(job->monitor);
    void *memory = allocate_for(first_try, bytes, holding);
    monitor_destroy(first_try);
    if (memory)
        return memory;
    /* The work on earlier rows may be what holds the memory. */
    lock_when(stream, is_idle);
    pthread_mutex_unlock(&stream->lock);
    return allocate_for(job->monitor, bytes, holding);
}

static bool enqueue(Job *job, const Chunk *chunk, size_t bytes, size_t overflow_bytes,
                    Block *holding)
{
    Stream *stream = job->stream;
    lock_when(stream, has_room);
    Queue *queue = stream->waiting;
    bool admitted = stream->closed ? job_fail_protocol(job, "chunk")
                                   : job_admit_rows(job, stream->rows += chunk->rows);
    if (admitted) {
        queue->chunks[queue->count] = *chunk;
        queue->holdings[queue->count++] = holding;
        queue->bytes += bytes + overflow_bytes;
        stream->incoming -= overflow_bytes;
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    return admitted;
}

void stream_add_chunk(Job *job, const Chunk *chunk, const char *heap, size_t heap_bytes)
{
    int columns = job->order.input.columns;
    size_t bytes = chunk_bytes(chunk->rows, columns, chunk->nulls != NULL);
    Block *cells = NULL;
    void *memory = stream_allocate(job, bytes, &cells);
    if (!memory)
        return;
    Chunk stored = chunk_over(memory, chunk->rows, columns, chunk->nulls != NULL);
    stored.rows = chunk->rows;
    stored.position = chunk->position;
    workspace_copy_rows(job->assignment.host, &stored, chunk, 0, columns);
    Block *holding = NULL;
    size_t overflow_bytes = job_keep_heap(job, &stored, heap, heap_bytes, &holding);
    holding = holding_join(cells, holding);
    if (!monitor_running(job->monitor) ||
        !enqueue(job, &stored, bytes + heap_bytes, overflow_bytes, holding))
        holding_release(holding);
}

static void close_stream(Stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    stream->closed = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    pthread_join(stream->thread, NULL);
}

bool stream_finish(Job *job, uint64_t rows_sent)
{
    if (!stream_is_open(job))
        return job_fail_protocol(job, "request to run");
    close_stream(job->stream);
    if (job->stream->rows != rows_sent)
        job_fail_protocol(job, "request to run");
    return monitor_running(job->monitor) && job->algorithm->end_rows(job->result);
}

void stream_destroy(Job *job)
{
    if (!job->stream)
        return;
    monitor_cancel(job->monitor);
    if (stream_is_open(job))
        close_stream(job->stream);
    job_release_overflows(job);
    pthread_cond_destroy(&job->stream->changed);
    pthread_mutex_destroy(&job->stream->lock);
}
