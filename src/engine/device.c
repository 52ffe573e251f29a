#include "engine/device.h"

/* A short call needs a shared buffer and little else, so this lets a few run at once. */
#define LEAST_HEADROOM (4 * BUFFER_BYTES)

uint64_t device_headroom(const Device *device)
{
    uint64_t limit = device_limit(device);
    return LESSER(GREATER(limit / 16, LEAST_HEADROOM), limit / 4);
}

uint64_t device_room(const Device *device)
{
    uint64_t limit = device_limit(device);
    uint64_t taken = device_used(device) + device_headroom(device);
    return limit - LESSER(taken, limit);
}

bool device_reserve(Device *device, size_t bytes, uint64_t ceiling)
{
    uint64_t used = device_used(device);
    do {
        if (used > ceiling || bytes > ceiling - used)
            return false;
    } while (!__atomic_compare_exchange_n(&device->used, &used, used + bytes, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return true;
}

void device_unreserve(Device *device, size_t bytes)
{
    __atomic_fetch_sub(&device->used, bytes, __ATOMIC_RELAXED);
}

Error device_over_limit(const Device *device, size_t bytes)
{
    bool gpu = device->status.kind == DEVICE_GPU;
    Error error = device_out_of_memory(device, bytes);
    /* What is in use would tell any role the size of another's input. */
    error_detail(&error, "The job asked for %s more, which would pass the limit of %s.",
                 spell_bytes(bytes).text, spell_bytes(device_limit(device)).text);
    error_hint(&error, "Raise irregpu.%s_memory_limit%s.", gpu ? "gpu" : "host",
               gpu ? ", or set irregpu.device to auto" : "");
    return error;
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
