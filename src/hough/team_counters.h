/*
 * Counters that only one team (common/team.h) changes. On a GPU the team is a block, so the updates
 * are atomic. On the CPU it is a single thread, so they are plain.
 */
#pragma once

#include "common/team.h"

/* This and the next return what the counter had before. */
PORTABLE int32_t counter_add(int32_t *cell, int32_t amount)
{
    return GPU_OR_CPU(atomicAdd(cell, amount), (*cell += amount) - amount);
}

/* CUDA adds to whole words, so the array must be aligned to four bytes and no cell may overflow. */
PORTABLE uint16_t counter_increment(uint16_t *cells, uint32_t index)
{
    return GPU_OR_CPU(atomicAdd((uint32_t *)cells + index / 2, 1U << index % 2 * 16) >>
                          index % 2 * 16,
                      cells[index]++);
}

PORTABLE void counter_set_bit(uint64_t *bits, uint32_t bit)
{
    GPU_OR_CPU(atomicOr((unsigned long long *)bits, 1ULL << bit), *bits |= (uint64_t)1 << bit);
}
