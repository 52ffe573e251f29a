#include "engine/device/devices.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "engine/device/cpu_device.h"
#include "engine/device/gpu.h"
#include "engine/device/host.h"
#include "engine/threads.h"

static Device cpu = {.ops = &cpu_device_ops, .status = {.kind = DEVICE_CPU, .ordinal = -1}};
static unsigned cores;

static pthread_mutex_t settings_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static Settings settings;

/* Held while a GPU starts, which takes long; CPU jobs never need it. */
static pthread_mutex_t gpus_lock = PTHREAD_MUTEX_INITIALIZER;
static Device gpus[MAX_GPUS];

static atomic_uint integrated_gpus; /* those that have started */

static void set_limit(Device *device, uint64_t limit)
{
    if (limit == 0)
        limit = device == &cpu || device->is_integrated
                    ? default_share_of_host(cpu.status.memory_total, integrated_gpus)
                    : default_share_of_card(device->status.memory_total);
    __atomic_store_n(&device->limit, limit, __ATOMIC_RELAXED);
}

static void describe_cpu(void)
{
    HostLimits limits = host_limits();
    cores = limits.cores;
    cpu.status.memory_total = limits.memory_bytes;
    host_processor_name(cpu.status.name, sizeof cpu.status.name);
}

void devices_configure(const Settings *latest)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_cpu);
    pthread_mutex_lock(&settings_lock);
    settings = *latest;
    threads_set_limit(LESSER(settings.threads ? settings.threads : cores, MAX_THREADS));
    set_limit(&cpu, settings.host_memory_limit);
    pthread_mutex_unlock(&settings_lock);
    if (device_used(&cpu) > device_limit(&cpu))
        cpu.ops->trim(&cpu);

    /* If the lock is busy, whoever holds it is applying the limits too. */
    if (pthread_mutex_trylock(&gpus_lock) != 0)
        return;
    for (Device *gpu = gpus; gpu < gpus + MAX_GPUS; gpu++)
        if (gpu->ops)
            set_limit(gpu, latest->gpu_memory_limit);
    pthread_mutex_unlock(&gpus_lock);
}

Device *devices_cpu(void)
{
    return &cpu;
}

static int times_listed(const GpuList *list, int ordinal)
{
    int times = 0;
    for (size_t i = 0; i < LESSER(list->count, MAX_GPUS); i++)
        times += list->ordinals[i] == ordinal;
    return list->all ? 1 : times;
}

bool devices_allow(const Device *device)
{
    pthread_mutex_lock(&settings_lock);
    bool allowed = device == &cpu || times_listed(&settings.gpus, device->status.ordinal);
    pthread_mutex_unlock(&settings_lock);
    return allowed;
}

static void share_host_memory(void)
{
    pthread_mutex_lock(&settings_lock);
    integrated_gpus++;
    set_limit(&cpu, settings.host_memory_limit);
    pthread_mutex_unlock(&settings_lock);
}

static Device *start_gpu(int ordinal, uint64_t limit)
{
    Device *gpu = &gpus[ordinal];
    /* One that could not start is tried again: another program may have freed it since. */
    if (!gpu->ops) {
        gpu->status = (DeviceStatus){.kind = DEVICE_GPU, .ordinal = ordinal};
        gpu_start(gpu);
        if (gpu->ops && gpu->is_integrated)
            share_host_memory();
    }
    set_limit(gpu, limit);
    return gpu;
}

/* Starts the GPUs in irregpu.gpus. With none, `absent` says why. Needs gpus_lock. */
static size_t start_listed_gpus(Device *listed[MAX_GPUS], DeviceStatus *absent)
{
    pthread_mutex_lock(&settings_lock);
    GpuList list = settings.gpus;
    uint64_t limit = settings.gpu_memory_limit;
    pthread_mutex_unlock(&settings_lock);

    *absent = (DeviceStatus){.kind = DEVICE_GPU, .ordinal = -1};
    if (!list.all && list.count == 0) {
        snprintf(absent->problem, sizeof absent->problem, "irregpu.gpus lists no GPU");
        return 0;
    }
    int present = gpu_count(absent->problem, sizeof absent->problem);
    size_t count = 0;
    for (int ordinal = 0; ordinal < LESSER(present, MAX_GPUS); ordinal++)
        if (times_listed(&list, ordinal))
            listed[count++] = start_gpu(ordinal, limit);
    if (present > 0 && count == 0)
        snprintf(absent->problem, sizeof absent->problem,
                 "irregpu.gpus lists none of this machine's GPUs, which are numbered 0 to %d",
                 present - 1);
    return count;
}

Device *devices_pick_gpu(Error *error)
{
    Device *listed[MAX_GPUS];
    DeviceStatus absent;
    Device *best = NULL;
    pthread_mutex_lock(&gpus_lock);
    size_t count = start_listed_gpus(listed, &absent);
    for (size_t i = 0; i < count; i++)
        if (listed[i]->ops && (!best || device_room(listed[i]) > device_room(best)))
            best = listed[i];
    if (!best) {
        *error = error_make(SQLSTATE_NOT_READY, "irregpu.device is gpu, but no GPU is usable");
        error_detail(error, "%s.", count ? listed[0]->status.problem : absent.problem);
        error_hint(error, "Set irregpu.device to auto to fall back on the CPU.");
    }
    pthread_mutex_unlock(&gpus_lock);
    return best;
}

size_t devices_listed_gpus(Device *usable[MAX_GPUS])
{
    pthread_mutex_lock(&settings_lock);
    GpuList list = settings.gpus;
    pthread_mutex_unlock(&settings_lock);
    Device *listed[MAX_GPUS];
    DeviceStatus absent;
    size_t count = 0;
    pthread_mutex_lock(&gpus_lock);
    size_t started = start_listed_gpus(listed, &absent);
    for (size_t i = 0; i < started; i++)
        for (int times = times_listed(&list, listed[i]->status.ordinal); times > 0; times--)
            if (listed[i]->ops)
                usable[count++] = listed[i];
    pthread_mutex_unlock(&gpus_lock);
    return count;
}

static DeviceStatus status_of(Device *device)
{
    DeviceStatus status = device->status;
    if (!device->ops)
        return status;
    status.memory_limit = device_limit(device);
    status.memory_used = device_used(device);
    status.memory_pooled = device->ops->pooled_bytes(device);
    if (device == &cpu) {
        status.threads = threads_limit();
        /* Idle buffers count against the limit, but no job is using them. */
        status.memory_used -= LESSER(status.memory_used, status.memory_pooled);
    }
    return status;
}

size_t devices_list(DeviceStatus statuses[1 + MAX_GPUS])
{
    Device *listed[MAX_GPUS];
    statuses[0] = status_of(&cpu);
    pthread_mutex_lock(&gpus_lock);
    size_t count = start_listed_gpus(listed, &statuses[1]);
    for (size_t i = 0; i < count; i++)
        statuses[1 + i] = status_of(listed[i]);
    pthread_mutex_unlock(&gpus_lock);
    return 1 + GREATER(count, 1);
}

void devices_trim(void)
{
    cpu.ops->trim(&cpu);
    pthread_mutex_lock(&gpus_lock);
    for (size_t i = 0; i < MAX_GPUS; i++)
        if (gpus[i].ops)
            gpus[i].ops->trim(&gpus[i]);
    pthread_mutex_unlock(&gpus_lock);
}
