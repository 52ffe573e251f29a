/*
 * The thread pool, which runs the parallel loops of all jobs.
 *
 * A loop is a number of tasks, which threads claim one at a time from an atomic counter. The
 * calling thread posts the loop on a list and starts on it at once. Idle workers join it, until it
 * has as many threads as it allows or the pool has reached irregpu.threads. When no task is left,
 * the caller takes the loop off the list and waits for the workers that are still in a task. So a
 * loop never waits for a free thread, and many jobs together use no more workers than one may.
 *
 * Each thread in a loop has a lane, a small number with which a task can find scratch memory of its
 * own. Which thread runs which task differs from run to run, so a result must not depend on it. The
 * job's monitor is checked before each task, so short tasks make a loop quick to cancel.
 *
 * Workers are started when they are first needed, and never exit. An idle one spins for a moment
 * before it sleeps.
 *
 * Work in the background has a second pool, of a lower priority, so it takes no worker from a job.
 * Its threads are paced (pacing.c).
 */
#include "engine/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "engine/pacing.h"

/* A search starts a loop every few microseconds, much faster than a sleeping thread wakes. */
#define SPIN_MS 0.1

#define BACKGROUND_NICENESS 10
#define BACKGROUND_POLL_US 100

typedef struct Loop {
    struct Loop *next;
    Monitor *monitor;
    Task task;
    const void *context;
    size_t count;
    unsigned lanes;
    unsigned joined;
    atomic_uint active_workers;
    _Atomic int64_t held[DEVICE_KINDS]; /* by the tasks that are running */
    _Alignas(64) atomic_size_t next_task;
} Loop;

/* The task that this thread is running, and the memory that it has taken so far. */
typedef struct RunningTask {
    Loop *loop;
    int64_t held[DEVICE_KINDS];
    int64_t peak[DEVICE_KINDS];
} RunningTask;

static _Thread_local RunningTask *running_task;
static _Thread_local unsigned running_lane;

typedef struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    Loop *loops;
    unsigned workers;
    unsigned busy;
    _Alignas(64) atomic_uint loops_posted;
} Pool;

static Pool job_pool = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                        .wake = PTHREAD_COND_INITIALIZER};
static Pool background_pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
static _Thread_local Pool *pool = &job_pool;
static atomic_uint thread_limit = 1;

/* On Linux niceness is a thread's own, and passes to the threads and processes that it starts. */
void threads_enter_background(void)
{
    pool = &background_pool;
    pacing_start();
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
}

void threads_set_limit(unsigned threads)
{
    thread_limit = threads;
}

unsigned threads_limit(void)
{
    return thread_limit;
}

unsigned threads_idle(void)
{
    pthread_mutex_lock(&pool->lock);
    unsigned limit = thread_limit;
    unsigned idle = limit - LESSER(pool->busy + 1, limit);
    pthread_mutex_unlock(&pool->lock);
    return idle;
}

Error threads_refusal(int cause)
{
    Error error = error_make(SQLSTATE_INSUFFICIENT_RESOURCES, "could not start a thread: %s",
                             strerror(cause));
    error_hint(&error, "Check the server's free memory and its limit on processes.");
    return error;
}

uint64_t task_count_memory(DeviceKind kind, int64_t bytes)
{
    if (!running_task)
        return 0;
    int64_t own = running_task->held[kind] += bytes;
    int64_t all = atomic_fetch_add(&running_task->loop->held[kind], bytes) + bytes;
    running_task->peak[kind] = GREATER(running_task->peak[kind], own);
    int64_t scratch = running_task->peak[kind] - own;
    return GREATER(scratch * running_task->loop->lanes - GREATER(all - own, 0), 0);
}

unsigned task_lane(void)
{
    return running_lane;
}

static void work_on(Loop *loop, unsigned lane)
{
    unsigned outer_lane = running_lane;
    running_lane = lane;
    RunningTask *outer = running_task;
    for (size_t task; (task = loop->next_task++) < loop->count && monitor_running(loop->monitor);) {
        RunningTask own = {.loop = loop};
        running_task = loop->lanes > 1 ? &own : outer;
        loop->task(loop->context, task);
        for (int kind = 0; kind < DEVICE_KINDS; kind++)
            if (own.held[kind] != 0)
                loop->held[kind] -= own.held[kind];
        running_task = outer;
        pace();
    }
    running_lane = outer_lane;
}

static Loop *loop_needing_workers(void)
{
    if (pool->busy + 1 >= thread_limit)
        return NULL;
    Loop *loop = pool->loops;
    while (loop && (loop->joined == loop->lanes || loop->next_task >= loop->count))
        loop = loop->next;
    return loop;
}

static void wait_for_next_loop(void)
{
    unsigned seen = pool->loops_posted;
    pthread_mutex_unlock(&pool->lock);
    for (double until = clock_ms() + SPIN_MS; pool->loops_posted == seen && clock_ms() < until;)
        continue;
    pthread_mutex_lock(&pool->lock);
    if (pool->loops_posted == seen)
        pthread_cond_wait(&pool->wake, &pool->lock);
}

static void *run_worker(void *own_pool)
{
    pool = own_pool;
    if (pool == &background_pool)
        pacing_start();
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        Loop *loop = loop_needing_workers();
        if (!loop) {
            wait_for_next_loop();
            continue;
        }
        unsigned lane = loop->joined++;
        loop->active_workers++;
        pool->busy++;
        pthread_mutex_unlock(&pool->lock);
        work_on(loop, lane);
        loop->active_workers--;
        pthread_mutex_lock(&pool->lock);
        pool->busy--;
    }
    return NULL;
}

static void post(Loop *loop)
{
    pthread_mutex_lock(&pool->lock);
    /* A worker that cannot be started only makes the loop slower. */
    for (pthread_t thread; pool->workers + 1 < loop->lanes; pool->workers++) {
        if (pthread_create(&thread, NULL, run_worker, pool) != 0)
            break;
        pthread_detach(thread);
    }
    loop->next = pool->loops;
    pool->loops = loop;
    pool->loops_posted++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
}

static void withdraw(Loop *loop)
{
    pthread_mutex_lock(&pool->lock);
    Loop **link = &pool->loops;
    while (*link != loop)
        link = &(*link)->next;
    *link = loop->next;
    pthread_mutex_unlock(&pool->lock);
    while (loop->active_workers)
        if (pool == &background_pool)
            usleep(BACKGROUND_POLL_US);
        else
            sched_yield();
}

bool parallel_for_lanes(Monitor *monitor, unsigned lanes, size_t count, Task task,
                        const void *context)
{
    Loop loop = {.monitor = monitor,
                 .task = task,
                 .context = context,
                 .count = count,
                 .lanes = LESSER(lanes, count),
                 .joined = 1};
    bool shared = loop.lanes > 1;
    if (shared)
        post(&loop);
    work_on(&loop, 0);
    if (shared)
        withdraw(&loop);
    return monitor_running(monitor);
}
