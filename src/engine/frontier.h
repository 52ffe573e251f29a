/* The queue of a search on the host: a binary heap that grows with what the search explores. */
#pragma once

#include "common/ordering.h"
#include "engine/growing_list.h"

typedef struct Reached {
    uint32_t vertex;
    double distance;
} Reached;

typedef struct ReachedList {
    const Reached *items;
    size_t count;
} ReachedList;

#define ONLY_VERTEX(vertex) ((ReachedList){&(Reached){vertex, 0}, 1})

static inline int compare_reached(const void *left, const void *right)
{
    return COMPARE(((const Reached *)left)->vertex, ((const Reached *)right)->vertex);
}

typedef struct Queued {
    double key; /* the least comes out first */
    Reached at;
} Queued;

/* It starts as all zeros, but for its workspace. A vertex may be in it several times. */
typedef struct Frontier {
    Workspace *host;
    Scratch heap; /* of Queued, from 1 */
    size_t count;
} Frontier;

/* False if the job has stopped. */
static inline bool frontier_add(Frontier *frontier, Queued item)
{
    size_t at = ++frontier->count;
    Queued *heap = frontier->heap.memory;
    if ((at + 1) * sizeof item > frontier->heap.bytes &&
        !(heap = EXTEND(frontier->host, &frontier->heap, Queued, heap ? at : 0,
                        2 * at + FIRST_LIST_ITEMS)))
        return false;
    for (; at > 1 && heap[at / 2].key > item.key; at /= 2)
        heap[at] = heap[at / 2];
    heap[at] = item;
    return true;
}

/* For these two, it must not be empty. */
static inline double frontier_least(const Frontier *frontier)
{
    return ((const Queued *)frontier->heap.memory)[1].key;
}

static inline Reached frontier_take(Frontier *frontier)
{
    Queued *heap = frontier->heap.memory;
    Reached first = heap[1].at;
    Queued last = heap[frontier->count--];
    size_t at = 1;
    for (size_t child; (child = 2 * at) <= frontier->count; at = child) {
        child += child < frontier->count && heap[child + 1].key < heap[child].key;
        if (heap[child].key >= last.key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}
