/*
 * Memory that outlives the workspace that allocated it.
 *
 * Each allocation has a block, and a holding is a list of blocks. A new version of a resident
 * shares what has not changed with the old one, so an allocation may have several blocks. The first
 * is its lender, which counts the owners. The memory is given back when every owner has let go of
 * it or is parked. On the host a parked allocation keeps its addresses, and on a GPU it comes back
 * elsewhere.
 */
#include "engine/block.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Keeps the addresses. The pages at the two ends may hold other allocations too. */
static void discard_pages(char *memory, size_t bytes)
{
    size_t page = sysconf(_SC_PAGESIZE);
    size_t head = LESSER(-(uintptr_t)memory % page, bytes);
    madvise(memory + head, (bytes - head) / page * page, MADV_DONTNEED);
}

void block_let_go(Block *block, Workspace *workspace, bool for_good)
{
    Block *lender = block->lender;
    Device *device = block->device;
    size_t footprint = device->ops->footprint(block->bytes);
    pthread_mutex_lock(&lender->lock);
    bool empties = !block->is_parked && --lender->present == 0;
    bool is_last = for_good && --lender->owners == 0;
    block->is_parked = true;
    if (device->status.kind == DEVICE_GPU ? empties : is_last)
        device->ops->release(device, workspace, lender->place, block->bytes);
    else if (empties)
        discard_pages(lender->place, footprint);
    if (empties)
        memory_give_back(lender->budget, device, footprint);
    pthread_mutex_unlock(&lender->lock);
    if (for_good && block != lender)
        free(block);
    if (is_last)
        free(lender);
}

void holding_disown(Block *holding, uint64_t bytes[DEVICE_KINDS])
{
    for (Block *block = holding; block; block = block->next) {
        size_t footprint = block->device->ops->footprint(block->bytes);
        bytes[block->device->status.kind] += footprint;
        if (block->budget)
            block->budget->disown(block->budget, block->device, footprint);
        block->budget = NULL;
    }
}

void holding_measure(const Block *holding, const Block *other, uint64_t bytes[DEVICE_KINDS])
{
    for (const Block *block = holding; block; block = block->next) {
        const Block *same = other;
        while (same && same->lender != block->lender)
            same = same->next;
        bytes[block->device->status.kind] += same ? 0 : block->device->ops->footprint(block->bytes);
    }
}

Block *holding_join(Block *first, Block *second)
{
    Block **end = &first;
    while (*end)
        end = &(*end)->next;
    *end = second;
    return first;
}

void holding_release(Block *holding)
{
    for (Block *next; holding; holding = next) {
        next = holding->next;
        block_let_go(holding, NULL, true);
    }
}

void *holding_new_place(Block *holding, const void *memory)
{
    const Block *block = *find_block(&holding, memory);
    return block ? block->lender->place : NULL;
}
