/* One owner's hold on an allocation. Only workspaces and parking look inside. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/workspace.h"

struct Block {
    Block *next;
    Device *device;
    Budget *budget; /* NULL once it has outlived its job */
    void *memory;   /* where this owner's pointers expect it */
    size_t bytes;
    Block *lender; /* the block that allocated the memory: itself, unless it only shares it */
    bool is_parked;

    /* The rest is of a lender, which lasts as long as any owner. */
    void *place; /* where the memory is now */
    atomic_uint owners;
    atomic_uint present; /* the owners that are not parked; with none, it takes no memory */
    pthread_mutex_t lock;
};

/* Ends the hold, or else parks it. For the workspace, see `release` in DeviceOps. */
void block_let_go(Block *block, Workspace *workspace, bool for_good);

/* Its link, which holds NULL if there is none. */
static inline Block **find_block(Block **list, const void *memory)
{
    while (*list && (*list)->memory != memory)
        list = &(*list)->next;
    return list;
}

static inline void memory_give_back(Budget *budget, Device *device, size_t bytes)
{
    device_unreserve(device, bytes);
    if (budget)
        budget->disown(budget, device, bytes);
}
