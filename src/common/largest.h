/* Finds and sorts the numbers of the greatest magnitude, by a heap, on either device. */
#pragma once

#include <math.h>

#include "common/cancel.h"

typedef struct PlacedNumber {
    double number;
    uint32_t place;
} PlacedNumber;

PORTABLE bool is_smaller_or_later(PlacedNumber a, PlacedNumber b)
{
    return (fabs(a.number) < fabs(b.number)) |
           ((fabs(a.number) == fabs(b.number)) & (a.place > b.place));
}

/* Fills a hole in a heap whose root comes last. */
PORTABLE void sink_number(PlacedNumber *heap, uint32_t size, uint32_t hole, PlacedNumber item)
{
    allow_cancel();
    while (hole < size / 2) {
        uint32_t child = 2 * hole + 1;
        child += child + 1 < size && is_smaller_or_later(heap[child + 1], heap[child]);
        if (is_smaller_or_later(item, heap[child]))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = item;
}

/* Writes `wanted` of them, from the largest down. It is at most `count`. Of equals, the first wins.
 */
PORTABLE void find_largest(const double *numbers, size_t stride, uint32_t count,
                           PlacedNumber *largest, uint32_t wanted)
{
    for (uint32_t left = count; left > 0; left--) {
        PlacedNumber item = {numbers[(count - left) * stride], count - left};
        if (item.place < wanted)
            sink_number(largest, wanted, wanted - 1 - item.place, item);
        else if (wanted > 0 && is_smaller_or_later(largest[0], item))
            sink_number(largest, wanted, 0, item);
    }
    for (uint32_t size = wanted; size > 1; size--) {
        PlacedNumber last = largest[0];
        sink_number(largest, size - 1, 0, largest[size - 1]);
        largest[size - 1] = last;
    }
}
