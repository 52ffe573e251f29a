/* A heap that keeps the best few of many items, with the worst of those at its root. */
#pragma once

#include "common/portable.h"

typedef struct Ranked {
    double score;
    uint32_t item;  /* a topic or a word; the lower wins a tie */
    uint32_t count; /* of a word's tokens */
} Ranked;

PORTABLE bool ranks_below(Ranked a, Ranked b)
{
    return a.score < b.score || (a.score == b.score && a.item > b.item);
}

/* Puts an entry into an empty place of the heap, or below it. */
PORTABLE void sift_down(Ranked *heap, uint32_t size, uint32_t place, Ranked entry)
{
    for (uint32_t child; (child = 2 * place + 1) < size; place = child) {
        child += child + 1 < size && ranks_below(heap[child + 1], heap[child]);
        if (!ranks_below(heap[child], entry))
            break;
        heap[place] = heap[child];
    }
    heap[place] = entry;
}
