/* A list on the host that grows by one item at a time, in a Scratch. Its owner counts the items. */
#pragma once

#include "engine/workspace.h"

/* Enough that a short list is allocated only once. */
#define FIRST_LIST_ITEMS 64

/*
 * Returns the items, with room for one more after the first `count`, or NULL on failure. It makes
 * no call while there is room, so it suits the inner loop of a search.
 */
static inline void *list_with_room(Workspace *host, Scratch *list, size_t count, size_t item_bytes)
{
    if ((count + 1) * item_bytes <= list->bytes)
        return list->memory;
    return workspace_extend(host, list, count * item_bytes,
                            (2 * count + FIRST_LIST_ITEMS) * item_bytes);
}

#define ROOM_FOR_ONE(host, list, type, count)                                                      \
    ((type *)list_with_room(host, list, count, sizeof(type)))
