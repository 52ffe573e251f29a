/* Hints to whichever compiler reads the loop that follows them. */
#pragma once

/* The loop's count is a small constant, and its arrays should become registers. */
#if defined(__CUDA_ARCH__)
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* No iteration of the loop reads what another writes, so it may be vectorized. */
#if defined(__clang__) || defined(__CUDACC__)
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
