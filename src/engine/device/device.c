#include "engine/device/device.h"

#include "engine/job/resident.h"

static bool try_reserve(Device *device, size_t bytes)
{
    uint64_t used = __atomic_load_n(&device->used, __ATOMIC_RELAXED);
    do {
        if (used + bytes > __atomic_load_n(&device->limit, __ATOMIC_RELAXED))
            return false;
    } while (!__atomic_compare_exchange_n(&device->used, &used, used + bytes, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return true;
}

bool device_reserve(Device *device, size_t bytes, Error *error)
{
    if (try_reserve(device, bytes))
        return true;
    device->ops->trim(device);
    /* What could never fit evicts nothing. */
    do {
        if (try_reserve(device, bytes))
            return true;
    } while (bytes <= __atomic_load_n(&device->limit, __ATOMIC_RELAXED) &&
             resident_evict_oldest(device));

    bool gpu = device->status.kind == DEVICE_GPU;
    *error = device_out_of_memory(device, bytes);
    /* What is in use would tell any role the size of another's input. */
    error_detail(error, "The job asked for %s more, which would pass the limit of %s.",
                 spell_bytes(bytes).text,
                 spell_bytes(__atomic_load_n(&device->limit, __ATOMIC_RELAXED)).text);
    error_hint(error, "Raise irregpu.%s_memory_limit, %sor wait for other jobs to end.",
               gpu ? "gpu" : "host", gpu ? "set irregpu.device to auto, " : "");
    return false;
}

void device_unreserve(Device *device, size_t bytes)
{
    __atomic_fetch_sub(&device->used, bytes, __ATOMIC_RELAXED);
}

int64_t device_room(const Device *device)
{
    return (int64_t)(__atomic_load_n(&device->limit, __ATOMIC_RELAXED) -
                     __atomic_load_n(&device->used, __ATOMIC_RELAXED));
}

Error device_out_of_memory(const Device *device, size_t bytes)
{
    bool gpu = device->status.kind == DEVICE_GPU;
    Error error = error_make(SQLSTATE_OUT_OF_MEMORY, "out of %s memory", gpu ? "GPU" : "host");
    error_detail(&error, "The system refused a request for %s.", spell_bytes(bytes).text);
    error_hint(&error, "Free the memory that other programs hold%s.",
               gpu ? ", or set irregpu.device to auto" : "");
    return error;
}
