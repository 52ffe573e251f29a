#include "engine/job/stream.h"

#include <pthread.h>
#include <unistd.h>

#include "engine/device/devices.h"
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
    Monitor *monitor;
    JobResult *result;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t budget;   /* of a queue, in bytes */
    size_t incoming; /* in overflows whose chunks are still to come */
    bool closed;
    Queue *waiting;
    Queue *taken;
    Queue queues[2];
};

/* Once the job has stopped it only frees, so no reader waits for long. */
static void *take_queues(void *context)
{
    Stream *stream = context;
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
        if (monitor_running(stream->monitor))
            stream->result->take_rows(stream->result, queue->chunks, queue->count);
        for (size_t i = 0; i < queue->count; i++)
            holding_release(queue->holdings[i]);
        pthread_mutex_lock(&stream->lock);
        queue->count = queue->bytes = 0;
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

Stream *stream_open(Workspace *host, JobResult *result)
{
    Stream *stream = ALLOCATE(host, Stream, 1);
    if (!stream)
        return NULL;
    *stream = (Stream){workspace_monitor(host),
                       result,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER,
                       .budget = device_limit(devices_cpu()) / QUEUED_SHARE_OF_LIMIT,
                       .waiting = &stream->queues[0],
                       .taken = &stream->queues[1]};
    int cause = pthread_create(&stream->thread, NULL, take_queues, stream);
    if (cause == 0)
        return stream;
    Error error = threads_refusal(cause);
    monitor_fail(stream->monitor, &error);
    return NULL;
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
bool stream_admit_overflow(Stream *stream, size_t bytes)
{
    for (; monitor_running(stream->monitor); usleep(OVERFLOW_WAIT_US)) {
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

void *stream_allocate(Stream *stream, size_t bytes, Block **holding)
{
    lock_when(stream, has_room);
    pthread_mutex_unlock(&stream->lock);
    Monitor *first_try = monitor_create_part(stream->monitor, false);
    void *memory = allocate_for(first_try, bytes, holding);
    monitor_destroy(first_try);
    if (memory)
        return memory;
    /* The work on earlier rows may be what holds the memory. */
    lock_when(stream, is_idle);
    pthread_mutex_unlock(&stream->lock);
    return allocate_for(stream->monitor, bytes, holding);
}

void stream_add(Stream *stream, const Chunk *chunk, size_t bytes, size_t overflow_bytes,
                Block *holding)
{
    lock_when(stream, has_room);
    Queue *queue = stream->waiting;
    queue->chunks[queue->count] = *chunk;
    queue->holdings[queue->count++] = holding;
    queue->bytes += bytes + overflow_bytes;
    stream->incoming -= overflow_bytes;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
}

void stream_close(Stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    bool was_closed = stream->closed;
    stream->closed = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    if (!was_closed)
        pthread_join(stream->thread, NULL);
}
