/*
 * Makes room among the residents, by evicting or parking them, and brings the parked ones back.
 *
 * The least recently used thing is evicted first, with one exception: something small never pushes
 * out something far larger while anything else can go. Otherwise a stream of tiny queries, from any
 * role, would flush a graph that takes seconds to read again.
 *
 * A parked thing keeps its place in the list, where it can be displaced or dropped like any other,
 * but no job finds it. One who wants it builds it again, unless it is about to come back.
 */
#include <unistd.h>

#include "common/clock.h"
#include "engine/device/devices.h"
#include "engine/memory/parking.h"
#include "engine/memory/resident_entry.h"

#define POLL_US 1000

/* A graph on a GPU is not worth losing for the few bytes that it has on the host. */
static uint64_t bytes_to_gain(const Resident *resident, const Device *device)
{
    bool is_idle = resident->is_moving || (resident->users == 0 && !resident->parker);
    uint64_t bytes = is_idle ? resident_bytes(resident, device) : 0;
    return resident->thing.device == device || bytes >= SLOT_BYTES ? bytes : 0;
}

uint64_t residents_idle_bytes(const Device *device, double unused_ms)
{
    double used_before = clock_ms() - unused_ms;
    uint64_t bytes = 0;
    pthread_mutex_lock(&residents_lock);
    for (const Resident *resident = residents; resident; resident = resident->next)
        bytes += resident->last_used <= used_before ? bytes_to_gain(resident, device) : 0;
    pthread_mutex_unlock(&residents_lock);
    return bytes;
}

/* One that is moving comes first, so that nothing else is evicted for the room that it frees. */
static Resident *choose_victim(const Device *device, uint64_t need)
{
    Resident *oldest = NULL;
    Resident *oldest_comparable = NULL;
    for (Resident *resident = residents; resident; resident = resident->next) {
        uint64_t bytes = bytes_to_gain(resident, device);
        if (bytes > 0 && resident->is_moving)
            return resident;
        oldest = bytes > 0 ? resident : oldest;
        oldest_comparable = bytes > 0 && bytes / FAR_LARGER <= need ? resident : oldest_comparable;
    }
    Resident *victim = oldest_comparable ? oldest_comparable : oldest;
    /* What is derived goes first: it is of no use alone, and on a GPU it points into its parent. */
    for (Resident *child = residents; victim && child; child = child->next)
        if (child->parent == victim && ((child->bytes[DEVICE_GPU] > 0 && !child->is_current) ||
                                        bytes_to_gain(child, device) > 0))
            return child;
    return victim;
}

/* Lets go of the lock. */
static void begin_move(Resident *resident, const Parker *parker)
{
    resident->parker = parker;
    resident->is_moving = true;
    resident->users++;
    pthread_mutex_unlock(&residents_lock);
}

/* Without a file, it is either in memory or lost. */
static void end_move(Resident *resident, FILE *file, bool is_lost)
{
    Resident *dead = NULL;
    pthread_mutex_lock(&residents_lock);
    resident->file = file;
    resident->parker = file ? resident->parker : NULL;
    resident->is_moving = false;
    resident->users--;
    if (is_lost || !resident->listed)
        resident_evict(resident, &dead);
    residents_unlock_and_free(dead);
}

bool residents_evict_one(Device *device, uint64_t need, const Parker *parker, Monitor *monitor)
{
    pthread_mutex_lock(&residents_lock);
    Resident *victim = choose_victim(device, need);
    if (victim && victim->is_moving) {
        pthread_mutex_unlock(&residents_lock);
        usleep(POLL_US);
    } else if (victim && parker && (victim->relocate || victim->bytes[DEVICE_GPU] == 0)) {
        begin_move(victim, parker);
        FILE *file = thing_park(&victim->thing, monitor);
        end_move(victim, file, !file && monitor_running(monitor));
    } else {
        Resident *dead = NULL;
        if (victim)
            resident_evict(victim, &dead);
        residents_unlock_and_free(dead);
    }
    return victim != NULL;
}

/* What the job has built may be in the way. */
static void evict_made_by(const Parker *maker)
{
    Resident *dead = NULL;
    pthread_mutex_lock(&residents_lock);
    for (Resident *resident = residents, *next; resident; resident = next) {
        next = resident->next;
        if (resident->maker == maker && resident->users == 0)
            resident_evict(resident, &dead);
    }
    residents_unlock_and_free(dead);
}

static bool restore(const Resident *resident)
{
    const ResidentThing *thing = &resident->thing;
    devices_cpu()->ops->trim(devices_cpu());
    if (thing_restore(thing, resident->file, resident->relocate))
        return true;
    evict_made_by(resident->parker);
    return thing_restore(thing, resident->file, resident->relocate);
}

/* Prepared things come first, in case there is not room for all. */
static Resident *next_parked(const Parker *parker)
{
    Resident *next = NULL;
    for (Resident *resident = residents; resident; resident = resident->next)
        if (resident->parker == parker && !resident->is_moving && (!next || next->parent))
            next = resident;
    return next;
}

void residents_settle(const Parker *parker, bool restores)
{
    pthread_mutex_lock(&residents_lock);
    for (Resident *resident; (resident = next_parked(parker));
         pthread_mutex_lock(&residents_lock)) {
        begin_move(resident, parker);
        bool is_back = restores && restore(resident);
        fclose(resident->file);
        end_move(resident, NULL, !is_back);
    }
    for (Resident *resident = residents; resident; resident = resident->next)
        resident->maker = resident->maker == parker ? NULL : resident->maker;
    pthread_mutex_unlock(&residents_lock);
}

void residents_obey_limits(void)
{
    Device *holders[1 + MAX_GPUS] = {devices_cpu()};
    pthread_mutex_lock(&residents_lock);
    for (const Resident *resident = residents; resident; resident = resident->next)
        if (resident->thing.data)
            holders[resident->thing.device->status.ordinal + 1] = resident->thing.device;
    pthread_mutex_unlock(&residents_lock);
    for (Device **device = holders; device < holders + COUNT_OF(holders); device++)
        while (*device && device_used(*device) > device_limit(*device) &&
               residents_evict_one(*device, UINT64_MAX, NULL, NULL))
            continue;
}
