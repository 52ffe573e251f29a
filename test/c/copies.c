/* Long copies to, within and from each device, with few and many buffers to pass through. */
#include "common/random.h"
#include "engine/device/buffers.h"
#include "engine/device/staged_copy.h"
#include "jobs.h"

#define GUARD_BYTES 64

static void leave_idle(Monitor *monitor, unsigned count)
{
    Buffer *buffers[16];
    buffers_trim(devices_cpu());
    for (unsigned i = 0; i < count; i++)
        buffers[i] =
            memory_take(monitor, devices_cpu(), BUFFER_BYTES) ? buffer_create(monitor) : NULL;
    for (unsigned i = 0; i < count; i++)
        buffer_return(devices_cpu(), buffers[i]);
}

static const char *check(Workspace *device, Workspace *host, size_t bytes, unsigned idle)
{
    leave_idle(workspace_monitor(host), idle);
    uint8_t *sent = ALLOCATE_ZEROED(host, uint8_t, bytes + GUARD_BYTES);
    uint8_t *back = ALLOCATE_ZEROED(host, uint8_t, bytes + GUARD_BYTES);
    uint8_t *second = ALLOCATE(device, uint8_t, bytes);
    for (size_t i = 1; i <= bytes; i++)
        sent[i] = (uint8_t)random_bits(idle, i);
    const uint8_t *first = UPLOAD(device, uint8_t, sent + 1, bytes);
    if (!first || !workspace_copy(device, second, first, bytes) ||
        !workspace_copy(device, back + 1, second, bytes))
        return "it failed";
    bool same = memcmp(sent, back, bytes + GUARD_BYTES) == 0;
    RELEASE(device, first, second);
    RELEASE(host, sent, back);
    return !same                                                      ? "other bytes came back"
           : buffers_idle_bytes(devices_cpu()) != idle * BUFFER_BYTES ? "a buffer is missing"
                                                                      : NULL;
}

static void check_device(Device *device, Workspace *host)
{
    Workspace *workspace = workspace_open(device, workspace_monitor(host));
    const size_t lengths[] = {STAGED_FROM_BYTES - 1, STAGED_FROM_BYTES, 5 * STAGED_FROM_BYTES + 3};
    const unsigned idle[] = {0, 2, 16};
    for (size_t i = 0; i < COUNT_OF(lengths) * COUNT_OF(idle); i++) {
        char variant[NAME_BYTES];
        size_t bytes = lengths[i / COUNT_OF(idle)];
        unsigned buffers = idle[i % COUNT_OF(idle)];
        snprintf(variant, sizeof variant, "%zu bytes, %u buffers", bytes, buffers);
        report(workspace_is_gpu(workspace) ? "gpu" : "cpu", variant,
               check(workspace, host, bytes, buffers));
    }
    workspace_close(workspace);
}

int main(void)
{
    devices_configure(&(Settings){.threads = 5, .gpus.all = true});
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Error why;
    Device *gpu = devices_pick_gpu(&why);
    check_device(devices_cpu(), host);
    if (gpu)
        check_device(gpu, host);
    else
        puts("# no GPU is usable, so no copy was staged");
    workspace_close(host);
    monitor_destroy(monitor);
    return failures != 0;
}
