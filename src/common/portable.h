/* Lets one header serve the C compiler and nvcc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define PORTABLE static inline __host__ __device__
#else
#define PORTABLE static inline __attribute__((always_inline))
#endif

#ifdef __cplusplus
#define BEGIN_C_LINKAGE extern "C" {
#define END_C_LINKAGE }
#else
#define BEGIN_C_LINKAGE
#define END_C_LINKAGE
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

PORTABLE size_t divide_up(size_t count, size_t unit)
{
    return (count + unit - 1) / unit;
}

PORTABLE size_t round_up(size_t count, size_t unit)
{
    return divide_up(count, unit) * unit;
}

static inline int bit_length(uint64_t positive)
{
    return 64 - __builtin_clzll(positive);
}
