/*
 * The comparison sort of both programs. It is a merge sort, because neither qsort will do for a
 * long list. The C library's cannot be cancelled, and takes memory that no limit counts.
 * PostgreSQL's is not stable, and any role could make it quadratic with names in a chosen order.
 *
 * It is inline, so that a constant size and comparison cost no calls.
 */
#pragma once

#include "common/arena.h"
#include "common/cancel.h"

typedef int (*Comparison)(const void *left, const void *right);

/* The items of a sorted run that have not been merged yet. */
typedef struct SortedRun {
    const char *next;
    const char *end;
} SortedRun;

/* Returns the next item. Most items are a few words, which are quicker to copy without a call. */
PORTABLE const char *move_item(char *to, const char *from, size_t size)
{
    if (size % sizeof(uint64_t) != 0)
        memcpy(to, from, size);
    else
        for (size_t at = 0; at < size; at += sizeof(uint64_t))
            memcpy(to + at, from + at, sizeof(uint64_t));
    return from + size;
}

/* Writes the first `count` items of the two runs' merge. The left run wins a tie. */
PORTABLE void merge_runs(char *to, size_t count, size_t size, Comparison compare, SortedRun left,
                         SortedRun right)
{
    for (const char *end = to + count * size; to < end; to += size) {
        allow_cancel();
        if (right.next == right.end ||
            (left.next < left.end && compare(left.next, right.next) <= 0))
            left.next = move_item(to, left.next, size);
        else
            right.next = move_item(to, right.next, size);
    }
}

/* `spare` has room for as many items. */
PORTABLE void merge_sort(void *items, void *spare, size_t count, size_t size, Comparison compare)
{
    char *from = (char *)items;
    char *to = (char *)spare;
    for (size_t length = 1; length < count; length *= 2) {
        for (size_t first = 0; first < count; first += 2 * length) {
            const char *middle = from + LESSER(first + length, count) * size;
            size_t end = LESSER(first + 2 * length, count);
            merge_runs(to + first * size, end - first, size, compare,
                       (SortedRun){from + first * size, middle},
                       (SortedRun){middle, from + end * size});
        }
        char *merged = to;
        to = from;
        from = merged;
    }
    if (from != items)
        cancellable_copy(items, from, count * size);
}

/* Takes the spare room from an arena. False if that has none. */
PORTABLE bool sort_in_arena(const Arena *arena, void *items, size_t count, size_t size,
                            Comparison compare)
{
    char *spare = ARENA_ARRAY(arena, char, count *size);
    if (spare)
        merge_sort(items, spare, count, size, compare);
    return spare != NULL;
}
