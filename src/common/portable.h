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

/* For what the two devices spell differently. Only one side is compiled. */
#ifdef __CUDA_ARCH__
#define GPU_OR_CPU(on_gpu, on_cpu) on_gpu
#else
#define GPU_OR_CPU(on_gpu, on_cpu) on_cpu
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

/* The items that one thread of a pass takes. */
typedef struct Span {
    size_t begin;
    size_t end;
    size_t stride;
} Span;

#define FOR_EACH_IN_SPAN(item, span)                                                               \
    for (size_t item = (span).begin; item < (span).end; item += (span).stride)

PORTABLE int count_bits(uint32_t bits)
{
    return GPU_OR_CPU(__popc(bits), __builtin_popcount(bits));
}

PORTABLE int leading_zeros(uint32_t positive)
{
    return GPU_OR_CPU(__clz((int)positive), __builtin_clz(positive));
}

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
