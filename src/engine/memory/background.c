#include "engine/memory/background.h"

#include <pthread.h>

#include "engine/memory/resident.h"

#define MAX_TASKS 4

/* A resident that nobody has asked for in so long is worth less than what calls are asking for. */
#define FORGOTTEN_AFTER_MS 600000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Monitor *tasks[MAX_TASKS];

static bool evict_forgotten(Budget *budget, Monitor *monitor, Device *device, uint64_t need)
{
    (void)budget, (void)need;
    return residents_idle_bytes(device, FORGOTTEN_AFTER_MS) > 0 &&
           residents_evict_one(device, UINT64_MAX, NULL, monitor);
}

static bool take(Budget *budget, Monitor *monitor, Device *device, size_t bytes)
{
    while (!device_reserve(device, bytes, device_limit(device) - device_headroom(device)))
        if (bytes > device_room(device) + residents_idle_bytes(device, FORGOTTEN_AFTER_MS) ||
            !evict_forgotten(budget, monitor, device, bytes)) {
            Error error = device_over_limit(device, bytes);
            return monitor_fail(monitor, &error);
        }
    return true;
}

static void disown(Budget *budget, Device *device, size_t bytes)
{
    (void)budget, (void)device, (void)bytes;
}

static Budget spare_memory = {.take = take, .disown = disown, .evict = evict_forgotten};

Monitor *background_open(Heartbeat heartbeat, void *context)
{
    pthread_mutex_lock(&lock);
    size_t place = 0;
    while (place < MAX_TASKS && tasks[place])
        place++;
    Monitor *monitor = place < MAX_TASKS ? tasks[place] = monitor_create(heartbeat, context) : NULL;
    if (monitor)
        monitor_set_budget(monitor, &spare_memory);
    pthread_mutex_unlock(&lock);
    return monitor;
}

void background_close(Monitor *monitor)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MAX_TASKS; i++)
        tasks[i] = tasks[i] == monitor ? NULL : tasks[i];
    pthread_mutex_unlock(&lock);
    monitor_destroy(monitor);
}

bool background_give_way(void)
{
    bool has_tasks = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MAX_TASKS; i++) {
        if (tasks[i])
            monitor_cancel(tasks[i]);
        has_tasks |= tasks[i] != NULL;
    }
    pthread_mutex_unlock(&lock);
    return has_tasks;
}
