#include "engine/job/resident.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/clock.h"
#include "engine/device/devices.h"
#include "engine/job/displaced.h"

#define MAX_RESIDENTS 256
#define MAX_FAMILY 64 /* with the versions that have come back */
#define WAIT_STEP_NS 20000000

struct Resident {
    Resident *next;
    bool listed;
    bool came_back;
    ResidentKey key;
    AlgorithmId algorithm;
    DeviceChoice choice;
    Device *device;
    void *data;
    Block *holding;
    uint64_t bytes[DEVICE_KINDS];
    uint64_t rows;
    uint64_t hits;
    unsigned users;
    double last_used;
    pthread_mutex_t extending;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static Resident *residents; /* the most recently used first */

static void unlist(Resident *resident)
{
    Resident **link = &residents;
    while (*link != resident)
        link = &(*link)->next;
    *link = resident->next;
    resident->listed = false;
}

static void list_first(Resident *resident)
{
    if (resident->listed)
        unlist(resident);
    resident->next = residents;
    residents = resident;
    resident->listed = true;
    resident->last_used = clock_ms();
}

/* Freeing takes long, so it is done after the lock is let go, from a list of the dead. */
static void evict(Resident *resident, Resident **dead)
{
    unlist(resident);
    if (resident->users == 0) {
        resident->next = *dead;
        *dead = resident;
    }
}

static void unlock_and_bury(Resident *dead)
{
    pthread_mutex_unlock(&lock);
    for (Resident *next; dead; dead = next) {
        next = dead->next;
        holding_release(dead->holding);
        pthread_mutex_destroy(&dead->extending);
        free(dead);
    }
}

static bool suits(const Resident *resident, const Wish *wish, bool gpu_is_absent)
{
    if (resident->algorithm != wish->algorithm ||
        !digests_equal(resident->key.exact, wish->key->exact))
        return false;
    if (!resident->data)
        return resident->choice == wish->choice;
    if (resident->device->status.kind == DEVICE_GPU)
        return (wish->choice == CHOOSE_GPU || wish->choice == CHOOSE_AUTO) &&
               devices_allow(resident->device);
    if (wish->choice != CHOOSE_AUTO)
        return wish->choice != CHOOSE_GPU;
    return resident->rows < wish->gpu_pays_from_rows || resident->choice == FALL_BACK_ON_CPU ||
           gpu_is_absent;
}

static Resident *find(const Wish *wish, bool gpu_is_absent)
{
    Resident *found = NULL;
    for (Resident *resident = residents; resident; resident = resident->next)
        if (suits(resident, wish, gpu_is_absent) && (!found || (resident->data && !found->data)))
            found = resident;
    return found;
}

/* A GPU takes long to start, so the question is put only when the answer decides. */
static Resident *find_asking_for_gpu(const Wish *wish)
{
    Resident *found = find(wish, false);
    if (found || !find(wish, true))
        return found;
    pthread_mutex_unlock(&lock);
    Error why;
    bool gpu_is_absent = !devices_pick_gpu(&why);
    pthread_mutex_lock(&lock);
    return find(wish, gpu_is_absent);
}

static bool wait_for_builder(Monitor *monitor)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + WAIT_STEP_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + WAIT_STEP_NS) % 1000000000;
    pthread_cond_timedwait(&changed, &lock, &until);
    pthread_mutex_unlock(&lock);
    bool running = monitor_running(monitor);
    pthread_mutex_lock(&lock);
    return running;
}

static Resident *create(const Wish *wish, Monitor *monitor)
{
    Resident *resident = calloc(1, sizeof *resident);
    if (!resident) {
        Error error = device_out_of_memory(devices_cpu(), sizeof *resident);
        monitor_fail(monitor, &error);
        return NULL;
    }
    *resident = (Resident){.algorithm = wish->algorithm, .choice = wish->choice, .users = 1};
    pthread_mutex_init(&resident->extending, NULL);
    if (wish->key) {
        resident->key = *wish->key;
        list_first(resident);
    }
    return resident;
}

Resident *resident_acquire(const Wish *wish, Monitor *monitor)
{
    if (!wish->key)
        return create(wish, monitor);
    pthread_mutex_lock(&lock);
    Resident *resident;
    bool running = true;
    while (running && (resident = find_asking_for_gpu(wish)) && !resident->data)
        running = wait_for_builder(monitor);
    if (!running) {
        resident = NULL;
    } else if (resident) {
        resident->users++;
        resident->hits++;
        list_first(resident);
    } else {
        resident = create(wish, monitor);
    }
    pthread_mutex_unlock(&lock);
    return resident;
}

void resident_release(Resident *resident)
{
    if (!resident)
        return;
    pthread_mutex_lock(&lock);
    if (resident->listed && !resident->data) {
        unlist(resident);
        pthread_cond_broadcast(&changed);
    }
    bool dead = --resident->users == 0 && !resident->listed;
    if (dead)
        resident->next = NULL;
    unlock_and_bury(dead ? resident : NULL);
}

void *resident_data(const Resident *resident)
{
    return resident->data;
}

Device *resident_device(const Resident *resident)
{
    return resident->device;
}

uint64_t resident_device_bytes(const Resident *resident)
{
    pthread_mutex_lock(&lock);
    uint64_t bytes = resident->bytes[resident->device->status.kind];
    pthread_mutex_unlock(&lock);
    return bytes;
}

void resident_keep(Resident *resident, Workspace *workspace)
{
    pthread_mutex_lock(&lock);
    resident->bytes[workspace_device(workspace)->status.kind] +=
        workspace_hand_over(workspace, &resident->holding);
    pthread_mutex_unlock(&lock);
}

void resident_publish(Resident *resident, Device *device, void *data, uint64_t rows)
{
    pthread_mutex_lock(&lock);
    resident->device = device;
    resident->data = data;
    resident->rows = rows;
    Resident *dead = NULL;
    unsigned count = 0;
    unsigned versions = 0;
    unsigned family = 0;
    resident->came_back = resident->listed && displaced_has(resident->key.exact);
    if (resident->listed)
        list_first(resident);
    for (Resident *other = residents, *next; resident->listed && other; other = next) {
        next = other->next;
        bool is_version =
            other->device == device && digests_equal(other->key.family, resident->key.family);
        bool is_displaced =
            other->data && is_version &&
            ((!other->came_back && ++versions > resident->key.versions) || ++family > MAX_FAMILY);
        if (is_displaced)
            displaced_add(other->key.exact);
        if (is_displaced || (other->data && ++count > MAX_RESIDENTS))
            evict(other, &dead);
    }
    pthread_cond_broadcast(&changed);
    unlock_and_bury(dead);
}

void resident_begin_extending(Resident *resident)
{
    pthread_mutex_lock(&resident->extending);
}

void resident_end_extending(Resident *resident)
{
    pthread_mutex_unlock(&resident->extending);
}

bool resident_evict_oldest(Device *device)
{
    pthread_mutex_lock(&lock);
    Resident *oldest = NULL;
    for (Resident *resident = residents; resident; resident = resident->next) {
        /* An input on a GPU keeps its text ids on the host. */
        bool helps = resident->device == device || (device->status.kind == DEVICE_CPU &&
                                                    resident->bytes[DEVICE_CPU] >= SLOT_BYTES);
        if (helps && resident->users == 0)
            oldest = resident;
    }
    Resident *dead = NULL;
    if (oldest)
        evict(oldest, &dead);
    unlock_and_bury(dead);
    return oldest != NULL;
}

static bool matches(const Resident *resident, Provenance filter)
{
    const Provenance *own = &resident->key.provenance;
    return resident->data && (filter.relation == 0 || (own->relation == filter.relation &&
                                                       own->database == filter.database));
}

ResidentStatus *resident_list(Provenance filter, bool evicting, size_t *count)
{
    *count = 0;
    ResidentStatus *statuses = malloc(MAX_RESIDENTS * sizeof *statuses);
    if (!statuses)
        return NULL;
    Resident *dead = NULL;
    pthread_mutex_lock(&lock);
    for (Resident *resident = residents, *next; resident; resident = next) {
        next = resident->next;
        if (!matches(resident, filter))
            continue;
        statuses[(*count)++] =
            (ResidentStatus){resident->key.provenance,
                             resident->algorithm,
                             resident->device->status.kind,
                             resident->users,
                             resident->rows,
                             resident->bytes[DEVICE_CPU] + resident->bytes[DEVICE_GPU],
                             resident->hits,
                             clock_ms() - resident->last_used};
        if (evicting)
            evict(resident, &dead);
    }
    unlock_and_bury(dead);
    return statuses;
}
