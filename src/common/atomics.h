/* Relaxed atomic operations on plain memory, for code that both devices run. */
#pragma once

#include "common/portable.h"

/* These five return the value from before the change. */
PORTABLE uint32_t atomic_or32(uint32_t *cell, uint32_t bits)
{
    return GPU_OR_CPU(atomicOr(cell, bits), __atomic_fetch_or(cell, bits, __ATOMIC_RELAXED));
}

PORTABLE uint32_t atomic_add32(uint32_t *cell, uint32_t amount)
{
    return GPU_OR_CPU(atomicAdd(cell, amount), __atomic_fetch_add(cell, amount, __ATOMIC_RELAXED));
}

PORTABLE uint32_t atomic_swap32(uint32_t *cell, uint32_t value)
{
    return GPU_OR_CPU(atomicExch(cell, value), __atomic_exchange_n(cell, value, __ATOMIC_RELAXED));
}

PORTABLE uint64_t atomic_swap_if64(uint64_t *cell, uint64_t expected, uint64_t value)
{
#ifdef __CUDA_ARCH__
    return atomicCAS((unsigned long long *)cell, expected, value);
#else
    __atomic_compare_exchange_n(cell, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
#endif
}

/* Neither the cell nor the value may be NaN or -0. */
PORTABLE double atomic_lower(double *cell, double value)
{
#ifdef __CUDA_ARCH__
    /* Non-negative doubles order as their bits do, and negative ones in reverse. */
    long long bits = __double_as_longlong(value);
    return __longlong_as_double(
        bits >= 0 ? atomicMin((long long *)cell, bits)
                  : (long long)atomicMax((unsigned long long *)cell, (unsigned long long)bits));
#else
    double old;
    __atomic_load(cell, &old, __ATOMIC_RELAXED);
    while (value < old &&
           !__atomic_compare_exchange(cell, &old, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    return old;
#endif
}

PORTABLE void atomic_add64(int64_t *cell, int64_t amount)
{
    GPU_OR_CPU(atomicAdd((unsigned long long *)cell, (unsigned long long)amount),
               __atomic_fetch_add(cell, amount, __ATOMIC_RELAXED));
}

PORTABLE void atomic_raise64(uint64_t *cell, uint64_t value)
{
#ifdef __CUDA_ARCH__
    if (value > *(volatile uint64_t *)cell)
        atomicMax((unsigned long long *)cell, (unsigned long long)value);
#else
    uint64_t old = __atomic_load_n(cell, __ATOMIC_RELAXED);
    while (value > old && !__atomic_compare_exchange_n(cell, &old, value, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        continue;
#endif
}

/* On a GPU, all of a warp must call these three together. It then makes one atomic operation. */
PORTABLE void atomic_add_together(int64_t *cell, int64_t amount)
{
#ifdef __CUDA_ARCH__
    for (int distance = 16; distance; distance /= 2)
        amount += __shfl_down_sync(~0U, amount, distance);
    if (threadIdx.x % 32 != 0)
        return;
#endif
    atomic_add64(cell, amount);
}

/* For a few neighbouring cells, whose operations would otherwise queue for one cache line. */
PORTABLE void atomic_add_each_together(int64_t *cells, const int64_t *amounts, unsigned count)
{
#ifdef __CUDA_ARCH__
    int64_t own = 0;
    for (unsigned i = 0; i < count; i++) {
        int64_t amount = amounts[i];
        for (int distance = 16; distance; distance /= 2)
            amount += __shfl_xor_sync(~0U, amount, distance);
        own = threadIdx.x % 32 == i ? amount : own;
    }
    if (threadIdx.x % 32 < count)
        atomic_add64(&cells[threadIdx.x % 32], own);
#else
    for (unsigned i = 0; i < count; i++)
        atomic_add64(&cells[i], amounts[i]);
#endif
}

PORTABLE void atomic_raise_together(uint64_t *cell, uint32_t value)
{
#ifdef __CUDA_ARCH__
    for (int distance = 16; distance; distance /= 2)
        value = max(value, __shfl_down_sync(~0U, value, distance));
    if (threadIdx.x % 32 != 0)
        return;
#endif
    atomic_raise64(cell, value);
}

PORTABLE uint32_t atomic_peek32(const uint32_t *cell)
{
#ifdef __CUDA_ARCH__
    return *(const volatile uint32_t *)cell;
#else
    return __atomic_load_n(cell, __ATOMIC_RELAXED);
#endif
}

PORTABLE uint64_t atomic_peek64(const uint64_t *cell)
{
    return GPU_OR_CPU(*(const volatile uint64_t *)cell, __atomic_load_n(cell, __ATOMIC_RELAXED));
}

PORTABLE void atomic_put64(uint64_t *cell, uint64_t value)
{
    GPU_OR_CPU(*(volatile uint64_t *)cell = value, __atomic_store_n(cell, value, __ATOMIC_RELAXED));
}

/* On a GPU these may go through the first-level cache, so a read may be out of date. */
PORTABLE uint8_t atomic_peek8(const uint8_t *cell)
{
    return GPU_OR_CPU(*cell, __atomic_load_n(cell, __ATOMIC_RELAXED));
}

PORTABLE void atomic_put8(uint8_t *cell, uint8_t value)
{
    GPU_OR_CPU(*cell = value, __atomic_store_n(cell, value, __ATOMIC_RELAXED));
}

PORTABLE uint32_t atomic_glance32(const uint32_t *cell)
{
    return GPU_OR_CPU(*cell, __atomic_load_n(cell, __ATOMIC_RELAXED));
}

PORTABLE void atomic_put32(uint32_t *cell, uint32_t value)
{
    GPU_OR_CPU(*cell = value, __atomic_store_n(cell, value, __ATOMIC_RELAXED));
}

/* Reads first, so that many threads raising one flag do not fight over its cache line. */
PORTABLE void atomic_raise_flag(uint32_t *flag)
{
    if (!GPU_OR_CPU(*flag, __atomic_load_n(flag, __ATOMIC_RELAXED)))
        GPU_OR_CPU(*flag = 1, __atomic_store_n(flag, 1, __ATOMIC_RELAXED));
}
