/* Counters that only one team of common/team.h changes, so that the CPU needs no atomics. */
#pragma once

#include "common/team.h"

#ifdef __CUDA_ARCH__
#define TALLY_MEMORY __shared__
#else
#define TALLY_MEMORY
#endif

/* What any member wrote before it, all see after it. */
PORTABLE void tally_settle(void)
{
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

PORTABLE void tally_add(int32_t *cell, int32_t amount)
{
#ifdef __CUDA_ARCH__
    atomicAdd(cell, amount);
#else
    *cell += amount;
#endif
}

/* The array is aligned to four bytes, and no cell overflows. */
PORTABLE void tally_count(uint16_t *cells, uint32_t index)
{
#ifdef __CUDA_ARCH__
    atomicAdd((uint32_t *)cells + index / 2, 1U << index % 2 * 16);
#else
    cells[index]++;
#endif
}

PORTABLE void tally_mark(uint64_t *bits, uint32_t bit)
{
#ifdef __CUDA_ARCH__
    atomicOr((unsigned long long *)bits, 1ULL << bit);
#else
    *bits |= (uint64_t)1 << bit;
#endif
}
