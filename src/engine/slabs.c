#include "engine/slabs.h"

void *slabs_take(Slabs *slabs, Workspace *host, size_t bytes)
{
    bytes = round_up(GREATER(bytes, 1), sizeof(Value));
    pthread_mutex_lock(&slabs->lock);
    /* Growing with what is taken keeps the unused end of the last slab small. */
    size_t slab_bytes = LESSER(slabs->bytes_taken / 4, MAX_SLAB_BYTES);
    slabs->bytes_taken += bytes;
    bool stands_alone = bytes > slabs->room && bytes > slab_bytes / 4;
    if (bytes > slabs->room && !stands_alone) {
        slabs->free = workspace_allocate(host, slab_bytes);
        slabs->room = slabs->free ? slab_bytes : 0;
    }
    char *piece = bytes <= slabs->room ? slabs->free : NULL;
    if (piece) {
        slabs->free += bytes;
        slabs->room -= bytes;
    }
    pthread_mutex_unlock(&slabs->lock);
    return stands_alone ? workspace_allocate(host, bytes) : piece;
}
