#include "engine/server/server_settings.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>

#include "common/clock.h"

#define LONGEST_LAG_MS 1000

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static Settings current;
static double taken_at;

void server_settings_take(const Settings *latest)
{
    pthread_mutex_lock(&lock);
    current = *latest;
    taken_at = clock_ms();
    pthread_mutex_unlock(&lock);
}

static bool agree(const Settings *a, const Settings *b)
{
    return a->threads == b->threads && a->host_memory_limit == b->host_memory_limit &&
           a->gpu_memory_limit == b->gpu_memory_limit && a->gpus.all == b->gpus.all &&
           a->gpus.count == b->gpus.count &&
           memcmp(a->gpus.ordinals, b->gpus.ordinals, sizeof a->gpus.ordinals) == 0;
}

Settings server_settings_for(const Settings *seen)
{
    double reloaded_at = clock_ms() - seen->age_ms;
    for (;; poll(NULL, 0, 1)) {
        pthread_mutex_lock(&lock);
        Settings settings = current;
        bool is_newer = taken_at >= reloaded_at;
        pthread_mutex_unlock(&lock);
        if (is_newer || agree(&settings, seen) || clock_ms() > reloaded_at + LONGEST_LAG_MS)
            return settings;
    }
}
