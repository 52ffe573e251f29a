/*
 * The shared buffers that rows pass through, one to a connection. Creating and pinning one costs
 * milliseconds, so they are pooled. Idle or lent, they count against the host's memory limit.
 */
#pragma once

#include "engine/monitor.h"

typedef struct Buffer {
    struct Buffer *next;
    int fd;
    void *memory;
    Device *pinned_by;
} Buffer;

/* The caller has reserved its bytes on the host, and buffer_destroy unreserves them. */
Buffer *buffer_create(Monitor *monitor);
Buffer *buffer_borrow_idle(void); /* NULL if the pool is empty */

/* For use once the other side has closed its connection, and so can write no more. */
void buffer_return(Device *host, Buffer *buffer);
void buffer_destroy(Device *host, Buffer *buffer);

/* Makes copies between the buffer and this device fast. */
void buffer_prepare_for(Buffer *buffer, Device *device);

uint64_t buffers_idle_bytes(Device *host);
void buffers_trim(Device *host);
