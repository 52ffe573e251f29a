#include "engine/device/buffers.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/device/gpu.h"

#define MAX_IDLE_BUFFERS 32

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static Buffer *idle;
static _Atomic size_t idle_count;

/* The pages exist from the start and cannot be taken away, so no backend can get a SIGBUS. */
static bool map_new_file(Buffer *buffer)
{
    buffer->fd = memfd_create("irregpu", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (buffer->fd < 0 || fallocate(buffer->fd, 0, 0, BUFFER_BYTES) != 0 ||
        fcntl(buffer->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return false;
    buffer->memory =
        mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, buffer->fd, 0);
    return buffer->memory != MAP_FAILED;
}

Buffer *buffer_create(Monitor *monitor)
{
    Buffer *buffer = calloc(1, sizeof *buffer);
    if (buffer && map_new_file(buffer))
        return buffer;
    monitor_refuse(monitor, SQLSTATE_INSUFFICIENT_RESOURCES,
                   "Check the server's free memory and its limit on open files.",
                   "could not create a shared buffer: %s", strerror(errno));
    if (buffer && buffer->fd >= 0)
        close(buffer->fd);
    free(buffer);
    return NULL;
}

Buffer *buffer_borrow_idle(void)
{
    pthread_mutex_lock(&lock);
    Buffer *buffer = idle;
    if (buffer) {
        idle = buffer->next;
        idle_count--;
    }
    pthread_mutex_unlock(&lock);
    return buffer;
}

void buffer_return(Device *host, Buffer *buffer)
{
    pthread_mutex_lock(&lock);
    bool kept = idle_count < MAX_IDLE_BUFFERS;
    if (kept) {
        buffer->next = idle;
        idle = buffer;
        idle_count++;
    }
    pthread_mutex_unlock(&lock);
    if (!kept)
        buffer_destroy(host, buffer);
}

void buffer_destroy(Device *host, Buffer *buffer)
{
    if (buffer->pinned_by)
        gpu_unpin(buffer->pinned_by, buffer->memory);
    munmap(buffer->memory, BUFFER_BYTES);
    close(buffer->fd);
    free(buffer);
    device_unreserve(host, BUFFER_BYTES);
}

void buffer_prepare_for(Buffer *buffer, Device *device)
{
    if (device->status.kind == DEVICE_GPU && !buffer->pinned_by &&
        gpu_pin(device, buffer->memory, BUFFER_BYTES))
        buffer->pinned_by = device;
}

uint64_t buffers_idle_bytes(Device *host)
{
    (void)host;
    return idle_count * BUFFER_BYTES;
}

void buffers_trim(Device *host)
{
    for (Buffer *buffer; (buffer = buffer_borrow_idle());)
        buffer_destroy(host, buffer);
}
