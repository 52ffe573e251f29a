/*
 * Counters that only one team (common/team.h) changes. On a GPU the team is a block, so the updates
 * are atomic. On the CPU it is a single thread, so they are plain.
 */
#pragma once

#include "common/team.h"

#ifdef __CUDA_ARCH__
#define TEAM_SHARED __shared__
#else
#define TEAM_SHARED
#endif

/* After this, every member sees what any member wrote before it. */
PORTABLE void team_barrier(void)
{
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

PORTABLE void counter_add(int32_t *cell, int32_t amount)
{
#ifdef __CUDA_ARCH__
    atomicAdd(cell, amount);
#else
    *cell += amount;
#endif
}

/* CUDA adds to whole words, so the array must be aligned to four bytes and no cell may overflow. */
PORTABLE void counter_increment(uint16_t *cells, uint32_t index)
{
#ifdef __CUDA_ARCH__
    atomicAdd((uint32_t *)cells + index / 2, 1U << index % 2 * 16);
#else
    cells[index]++;
#endif
}

PORTABLE void counter_set_bit(uint64_t *bits, uint32_t bit)
{
#ifdef __CUDA_ARCH__
    atomicOr((unsigned long long *)bits, 1ULL << bit);
#else
    *bits |= (uint64_t)1 << bit;
#endif
}
