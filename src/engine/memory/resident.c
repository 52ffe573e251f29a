/*
 * The list of the things that stay in memory between jobs: how a job finds one, or builds and
 * publishes it, and how a new version displaces the old ones. eviction.c makes room among them.
 *
 * A derived thing is listed like any other, and can be evicted alone. It may point into its parent,
 * so it goes when that does. A job that uses it also uses the parent.
 *
 * An index is a derived thing that takes too long to make for each version. It stands on its own,
 * and each new version of the input adopts it.
 */
#include "engine/memory/resident.h"

#include <stdlib.h>

#include "common/clock.h"
#include "engine/memory/displaced.h"
#include "engine/memory/index_search.h"

#define MAX_RESIDENTS 256 /* that are prepared */
#define MAX_FAMILY 64     /* with the versions that have come back */

pthread_mutex_t residents_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
Resident *residents;

static void unlist(Resident *resident)
{
    Resident **link = &residents;
    while (*link && *link != resident)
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

void resident_evict(Resident *resident, Resident **dead)
{
    if (resident->listed)
        unlist(resident);
    if (resident->users == 0) {
        resident->next = *dead;
        *dead = resident;
    }
}

void residents_unlock_and_free(Resident *dead)
{
    for (const Resident *parent = dead; parent; parent = parent->next)
        for (Resident *child = residents, *next; child; child = next) {
            next = child->next;
            if (child->parent == parent)
                resident_evict(child, &dead);
        }
    pthread_mutex_unlock(&residents_lock);
    for (Resident *next; dead; dead = next) {
        next = dead->next;
        holding_release(dead->thing.holding);
        if (dead->file)
            fclose(dead->file);
        free(dead);
    }
}

static uint32_t device_bit(const Device *device)
{
    return 1U << (device->status.ordinal + 1);
}

/* Both lists ascend. */
uint32_t match_parts(const ResidentThing *thing, const Input *input, uint16_t *new_parts)
{
    uint32_t shared = 0;
    for (uint32_t old = 0, part = 0; old < thing->part_count; old++) {
        const PartKey *key = &thing->parts[old];
        while (part < input->part_count && input->parts[part].place < key->place)
            part++;
        bool is_shared = part < input->part_count && input->parts[part].place == key->place &&
                         digests_equal(input->parts[part].rows, key->rows);
        if (new_parts)
            new_parts[old] = is_shared ? (uint16_t)part : NO_PART;
        shared += is_shared;
        part += is_shared;
    }
    return shared;
}

static bool is_usable(const Resident *resident, uint32_t unsuitable_devices)
{
    return resident->thing.data && !resident->parker &&
           !(device_bit(resident->thing.device) & unsuitable_devices);
}

/* One that is built wins over one that a job with the same choice of device is building. */
static Resident *find_same(const ResidentRequest *request, uint32_t unsuitable_devices)
{
    if (request->is_current)
        return find_index(residents, request->parent, UNBUILT_INDEX);
    Resident *unbuilt = NULL;
    for (Resident *resident = residents; resident; resident = resident->next) {
        if (resident->type != request->type ||
            (resident->parent != request->parent &&
             !(request->outlasts_parent && is_usable(resident, 0))) ||
            (request->key && !digests_equal(resident->key.exact, request->key->exact)))
            continue;
        if (is_usable(resident, unsuitable_devices))
            return resident;
        if (is_returning(resident) ||
            (!resident->thing.data && resident->thing.choice == request->choice))
            unbuilt = resident;
    }
    return unbuilt;
}

static Resident *find_base(const ResidentRequest *request, uint32_t unsuitable_devices)
{
    Resident *best = NULL;
    uint32_t most = 0;
    for (Resident *resident = residents; resident; resident = resident->next) {
        if (resident->type != request->type || !is_usable(resident, unsuitable_devices) ||
            !digests_equal(resident->key.lineage, request->key->lineage))
            continue;
        uint32_t shared = request->input ? match_parts(&resident->thing, request->input, NULL) : 1;
        best = shared > most ? resident : best;
        most = GREATER(most, shared);
    }
    return best;
}

typedef Resident *Search(const ResidentRequest *request, uint32_t unsuitable_devices);

/* Asking may start a GPU, which takes long, so the lock is let go for it. */
static Resident *find_suitable(const ResidentRequest *request, Search *find)
{
    for (uint32_t asked = 0, unsuitable = 0;;) {
        Resident *found = find(request, unsuitable);
        if (!found || !is_usable(found, 0) || !request->suits ||
            device_bit(found->thing.device) & asked)
            return found;
        ResidentThing thing = found->thing;
        pthread_mutex_unlock(&residents_lock);
        asked |= device_bit(thing.device);
        unsuitable |= request->suits(request->context, &thing) ? 0 : device_bit(thing.device);
        pthread_mutex_lock(&residents_lock);
    }
}

Resident *resident_acquire(const ResidentRequest *request, Monitor *monitor)
{
    bool is_shared = request->key || request->parent;
    pthread_mutex_lock(&residents_lock);
    Resident *resident = is_shared ? find_suitable(request, find_same) : NULL;
    if (resident && !is_usable(resident, 0)) {
        resident = NULL;
    } else if (resident) {
        resident->users++;
        resident->hits++;
        resident->parent = request->parent;
    } else if ((resident = malloc(sizeof *resident))) {
        *resident = (Resident){.parent = request->parent,
                               .type = request->type,
                               .type_name = request->type_name,
                               .thing = {.choice = request->choice},
                               .is_current = request->is_current,
                               .role = request->role,
                               .builder = monitor,
                               .relocate = request->relocate,
                               .users = 1};
        if (request->is_current && request->parent)
            resident->key = request->parent->key;
        if (request->key)
            resident->key = *request->key;
    } else {
        monitor_fail_for_memory(monitor);
    }
    if (resident && is_shared)
        list_first(resident);
    pthread_mutex_unlock(&residents_lock);
    return resident;
}

Resident *resident_acquire_base(const ResidentRequest *request)
{
    pthread_mutex_lock(&residents_lock);
    Resident *base = find_suitable(request, find_base);
    if (base)
        base->users++;
    pthread_mutex_unlock(&residents_lock);
    return base;
}

Resident *resident_acquire_index(const ResidentRequest *request)
{
    pthread_mutex_lock(&residents_lock);
    Resident *index = choose_index(residents, request->parent, request->role);
    if (index) {
        list_first(index);
        index->users++;
    }
    pthread_mutex_unlock(&residents_lock);
    return index;
}

void resident_retain(Resident *resident)
{
    pthread_mutex_lock(&residents_lock);
    resident->users++;
    pthread_mutex_unlock(&residents_lock);
}

bool resident_is_wanted(const Resident *resident)
{
    pthread_mutex_lock(&residents_lock);
    bool is_wanted = resident->listed && (!resident->parent || resident->parent->listed);
    pthread_mutex_unlock(&residents_lock);
    return is_wanted;
}

bool resident_add_debt(Resident *resident, double lost_ms, double price_ms)
{
    pthread_mutex_lock(&residents_lock);
    bool is_due = (resident->debt_ms += lost_ms) >= price_ms;
    resident->debt_ms = is_due ? 0 : resident->debt_ms;
    pthread_mutex_unlock(&residents_lock);
    return is_due;
}

void resident_release(Resident *resident)
{
    Resident *dead = NULL;
    pthread_mutex_lock(&residents_lock);
    resident->users--;
    if (!resident->listed || !resident->thing.data)
        resident_evict(resident, &dead);
    residents_unlock_and_free(dead);
}

const ResidentKey *resident_key(const Resident *resident)
{
    return &resident->key;
}

const ResidentThing *resident_thing(const Resident *resident)
{
    return resident->thing.data ? &resident->thing : NULL;
}

/* A thing on a GPU keeps its text, and a little more, on the host. */
uint64_t resident_bytes(const Resident *resident, const Device *device)
{
    bool is_there = device == resident->thing.device || device->status.kind == DEVICE_CPU;
    return is_there ? resident->bytes[device->status.kind] : 0;
}

uint64_t resident_bytes_once(Resident *resident, const Device *device, uint64_t stamp)
{
    pthread_mutex_lock(&residents_lock);
    uint64_t bytes = resident->stamp == stamp ? 0 : resident_bytes(resident, device);
    resident->stamp = stamp;
    pthread_mutex_unlock(&residents_lock);
    return bytes;
}

static uint64_t all_bytes(const Resident *resident)
{
    return resident->bytes[DEVICE_CPU] + resident->bytes[DEVICE_GPU];
}

static bool is_prepared(const Resident *resident)
{
    return resident->thing.data && !resident->parent;
}

/* A variant that has come back is one of several in use, so only its own versions push it out. */
static void displace_old_versions(Resident *newest, Resident **dead)
{
    unsigned own = 0;
    unsigned versions = 0;
    unsigned family = 0;
    for (Resident *other = residents, *next; other; other = next) {
        next = other->next;
        if (!is_prepared(other) || other->thing.device != newest->thing.device)
            continue;
        if (other != newest && are_versions(other, newest)) {
            adopt_indexes(residents, newest, other);
            newest->debt_ms += other->debt_ms;
            other->debt_ms = 0;
        }
        if (digests_equal(other->key.variant, newest->key.variant) &&
            ++own > newest->key.versions) {
            resident_evict(other, dead);
        } else if (digests_equal(other->key.family, newest->key.family) &&
                   ((!other->came_back && ++versions > newest->key.versions) ||
                    ++family > MAX_FAMILY)) {
            if (!find_index(residents, newest, ANY_INDEX))
                adopt_indexes(residents, newest, other);
            displaced_add(other->key.variant);
            resident_evict(other, dead);
        }
    }
}

static void keep_to_count(Resident **dead)
{
    uint64_t count = 0;
    uint64_t bytes = 0;
    for (const Resident *other = residents; other; other = other->next) {
        count += is_prepared(other);
        bytes += is_prepared(other) ? all_bytes(other) : 0;
    }
    Resident *oldest = NULL;
    for (Resident *other = residents; other && count > MAX_RESIDENTS; other = other->next)
        if (is_prepared(other) && all_bytes(other) <= FAR_LARGER * bytes / count)
            oldest = other;
    if (oldest)
        resident_evict(oldest, dead);
}

void resident_publish(Resident *resident, ResidentThing thing, const Parker *maker)
{
    Resident *dead = NULL;
    pthread_mutex_lock(&residents_lock);
    holding_disown(thing.holding, resident->bytes);
    /* A verdict leaves the last good index, whose version may return, as after a rollback. */
    IndexKind outdated = thing.is_unsuitable ? VERDICT : VERDICT | BUILT_INDEX;
    for (Resident *old; resident->is_current && resident->listed &&
                        (old = find_index(residents, resident->parent, outdated));)
        resident_evict(old, &dead);
    thing.choice = resident->thing.choice;
    resident->thing = thing;
    resident->maker = maker;
    /* It may have been built because an equal one was parked. */
    for (Resident *other = residents, *next; other && resident->listed; other = next) {
        next = other->next;
        if (other != resident && other->type == resident->type &&
            other->parent == resident->parent && other->thing.device == thing.device &&
            digests_equal(other->key.exact, resident->key.exact))
            resident_evict(other, &dead);
    }
    if (resident->listed && !resident->parent) {
        resident->came_back = displaced_has(resident->key.variant);
        list_first(resident);
        displace_old_versions(resident, &dead);
        keep_to_count(&dead);
    }
    residents_unlock_and_free(dead);
}

/* Its bytes include those of what is derived from it. */
static ResidentStatus status_of(const Resident *resident)
{
    ResidentStatus status = {
        resident->key.provenance, .device = resident->thing.device->status.kind,
        .jobs = resident->users,  .rows = resident->thing.rows,
        .hits = resident->hits,   .idle_ms = clock_ms() - resident->last_used};
    snprintf(status.type, sizeof status.type, "%s", resident->type_name);
    holding_measure(resident->thing.holding, NULL, status.bytes);
    for (const Resident *child = residents; child; child = child->next)
        if (child->parent == resident && is_at_hand(child))
            holding_measure(child->thing.holding, resident->thing.holding, status.bytes);
    describe_index(residents, resident, &status);
    return status;
}

ResidentStatus *resident_list(Provenance filter, bool evicting, size_t *count)
{
    *count = 0;
    ResidentStatus *statuses = malloc(MAX_RESIDENTS * sizeof *statuses);
    if (!statuses)
        return NULL;
    Resident *dead = NULL;
    pthread_mutex_lock(&residents_lock);
    for (Resident *resident = residents, *next; resident; resident = next) {
        next = resident->next;
        if (!is_prepared(resident) || !provenance_matches(resident->key.provenance, filter))
            continue;
        if (is_at_hand(resident))
            statuses[(*count)++] = status_of(resident);
        if (evicting)
            resident_evict(resident, &dead);
    }
    residents_unlock_and_free(dead);
    return statuses;
}
