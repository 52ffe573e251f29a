#include "engine/server/registry.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>

#include "common/clock.h"
#include "common/wire.h"
#include "engine/device/devices.h"

#define PROGRESS_EVERY_MS 500

struct Entry {
    Entry *next;
    Job *job;
    uint64_t id;
    int socket; /* NO_FD once the owner has left */
    unsigned users;
    _Atomic bool is_welcomed; /* until then it has no inputs for a worker to add to */
    _Atomic bool is_over;
    double progress_sent;
};

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static Entry *entries;
static Digest secret;
static _Atomic double last_opened;

/* Starts at random, so that a worker whose engine has died cannot join a job of the next one. */
static uint64_t last_id;

bool registry_start(void)
{
    last_opened = clock_ms();
    return getrandom(&secret, sizeof secret, 0) == sizeof secret &&
           getrandom(&last_id, sizeof last_id, 0) == sizeof last_id;
}

/* Needs the lock, which keeps the owner from closing the socket meanwhile. */
static bool owner_is_connected(const Entry *entry)
{
    return entry->socket != NO_FD && poll(&(struct pollfd){entry->socket, POLLRDHUP, 0}, 1, 0) <= 0;
}

static bool can_send_at_once(int socket)
{
    return poll(&(struct pollfd){socket, POLLOUT, 0}, 1, 0) > 0;
}

static bool heartbeat(void *context, Progress progress)
{
    Entry *entry = context;
    double now = clock_ms();
    pthread_mutex_lock(&lock);
    bool connected = owner_is_connected(entry);
    bool awaited = progress.phase != PHASE_READ && progress.phase != PHASE_RETURN;
    if (connected && awaited && now - entry->progress_sent >= PROGRESS_EVERY_MS &&
        can_send_at_once(entry->socket)) {
        Message message = message_make(MESSAGE_PROGRESS);
        message.progress = progress;
        wire_send(entry->socket, &message, NO_FD);
        entry->progress_sent = now;
    }
    pthread_mutex_unlock(&lock);
    return connected;
}

Entry *registry_open(const JobOrder *order, int socket, Error *error)
{
    Entry *entry = malloc(sizeof *entry);
    if (entry)
        *entry = (Entry){.socket = socket, .users = 1, .progress_sent = clock_ms()};
    last_opened = clock_ms();
    if (!entry || !(entry->job = job_create(order, heartbeat, entry))) {
        *error = device_out_of_memory(devices_cpu(), sizeof *order);
        free(entry);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    entry->id = ++last_id;
    entry->next = entries;
    entries = entry;
    pthread_mutex_unlock(&lock);
    return entry;
}

Entry *registry_join(uint64_t id, Error *error)
{
    pthread_mutex_lock(&lock);
    Entry *entry = entries;
    while (entry && !(entry->id == id && entry->is_welcomed))
        entry = entry->next;
    if (entry)
        entry->users++;
    pthread_mutex_unlock(&lock);
    if (!entry)
        *error = error_make(SQLSTATE_CANCELED, "the job has ended");
    return entry;
}

void registry_leave(Entry *entry, bool owner)
{
    if (owner)
        monitor_cancel(job_monitor(entry->job));
    pthread_mutex_lock(&lock);
    if (owner) {
        Entry **link = &entries;
        while (*link != entry)
            link = &(*link)->next;
        *link = entry->next;
        entry->socket = NO_FD;
    }
    bool last = --entry->users == 0;
    pthread_mutex_unlock(&lock);
    if (last) {
        job_destroy(entry->job);
        free(entry);
    }
}

double registry_last_opened(void)
{
    return last_opened;
}

Job *entry_job(const Entry *entry)
{
    return entry->job;
}

Welcome entry_welcome(Entry *entry)
{
    entry->is_welcomed = true;
    Welcome welcome = {entry->id, .secret = secret};
    job_describe_inputs(entry->job, &welcome);
    return welcome;
}

void entry_set_over(Entry *entry, bool is_over)
{
    entry->is_over = is_over;
}

JobStatus *registry_list(size_t *count)
{
    pthread_mutex_lock(&lock);
    size_t capacity = 1;
    for (const Entry *entry = entries; entry; entry = entry->next)
        capacity++;
    JobStatus *statuses = malloc(capacity * sizeof *statuses);
    *count = 0;
    for (const Entry *entry = entries; entry && statuses; entry = entry->next)
        if (!entry->is_over && owner_is_connected(entry))
            statuses[(*count)++] = job_status(entry->job);
    pthread_mutex_unlock(&lock);
    return statuses;
}
