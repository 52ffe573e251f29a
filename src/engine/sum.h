/*
 * Repeatable sums of doubles: a kind of pass, SUM, that adds up a step's terms over many items.
 *
 * Floating-point addition is not associative, so a sum by atomic additions, or by one share for
 * each thread, changes in its last bits from run to run. An iteration that stops on such a sum may
 * then take another number of steps. Here the order of the additions depends on nothing but the
 * number of items and the kind of device. The items are cut into blocks of a fixed size. Each block
 * is added up in a fixed pattern, whichever thread takes it, and then the blocks' sums are added in
 * a fixed pattern too. Each device has the pattern that suits it (vector lanes on the CPU, a tree
 * of warps on a GPU), so the two agree only to within rounding.
 *
 * A step returns several terms, and may write to its own item as well, so one reading of the memory
 * serves for all. The first terms are added. Of the others, which must not be negative, the
 * greatest is kept. The items may be several segments of equal length, each with totals of its own.
 *
 *     PORTABLE SumTerms square(const Vector *vector, size_t i)
 *     {
 *         SumTerms terms = {{vector->x[i] * vector->x[i], fabs(vector->x[i])}};
 *         return terms;
 *     }
 *     DECLARE_TERMS(square, Vector, 1, 2)
 *
 * Such a step is listed as `PASS(SUM, square, Vector)`, and the files that define the list's passes
 * include engine/cpu_sum.h and common/sum.cuh. After `sums_open(device, 1, count, &sums)`,
 * `RUN_PASS(device, square, &vector, sums)` leaves the totals in `sums.totals[0]`. That is on the
 * device, where the next pass can read it without a copy.
 */
#pragma once

#include "common/loop_hints.h"
#include "engine/pass.h"

#define MAX_SUM_TERMS 7

/* These fix the order of the additions, so changing one changes the last bits of results. */
#define GPU_SUM_BLOCK 2048
#define SUM_THREADS 256
#define CPU_SUM_BLOCK 8192
#define CPU_SUM_RUN 256
#define CPU_SUM_LANES 8

typedef struct SumTerms {
    double of[MAX_SUM_TERMS];
} SumTerms;

typedef struct Sums {
    uint32_t segments;
    uint32_t items;    /* in each segment */
    SumTerms *partial; /* for each block; it also has room for any sum over fewer items */
    SumTerms *totals;  /* for each segment */
} Sums;

BEGIN_C_LINKAGE
/* Allocates on the device for any number of passes. Releasing `totals` releases all of it. */
bool sums_open(Workspace *device, uint32_t segments, uint32_t items, Sums *sums);
END_C_LINKAGE

typedef struct SumBlock {
    uint32_t segment;
    size_t begin;
    size_t end;
} SumBlock;

/* A segment without items has one empty block, which sets its totals to 0. */
PORTABLE uint32_t blocks_per_segment(uint32_t items, uint32_t block_items)
{
    return (GREATER(items, 1) - 1) / block_items + 1;
}

PORTABLE SumBlock sum_block_at(const Sums *sums, uint32_t number, uint32_t block_items)
{
    uint32_t per_segment = blocks_per_segment(sums->items, block_items);
    uint32_t segment = number / per_segment;
    uint32_t skipped = (number - segment * per_segment) * block_items;
    size_t begin = (size_t)segment * sums->items + skipped;
    SumBlock block = {segment, begin, begin + LESSER(block_items, sums->items - skipped)};
    return block;
}

PORTABLE double combine_term(double total, double term, bool is_sum)
{
    return is_sum ? total + term : GREATER(term, total);
}

PORTABLE void combine_terms(SumTerms *total, const SumTerms *terms, int added, int count)
{
    UNROLLED
    for (int i = 0; i < MAX_SUM_TERMS; i++)
        if (i < count)
            total->of[i] = combine_term(total->of[i], terms->of[i], i < added);
}

/*
 * Combines `terms`, at each `item` of the block, into `*total`. On a GPU it takes only this
 * thread's items, four at a time so that their loads overlap.
 */
#ifdef __CUDACC__
#define COMBINE_OVER_BLOCK(total, block, item, terms, added, count)                                \
    for (size_t first = (block).begin + SUM_THREAD; first < (block).end;                           \
         first += 4 * SUM_THREADS) {                                                               \
        int turns = first + 3 * SUM_THREADS < (block).end ? 4 : 0;                                 \
        UNROLLED                                                                                   \
        for (int turn = 0; turn < 4 && turns; turn++) {                                            \
            size_t item = first + turn * SUM_THREADS;                                              \
            SumTerms found = terms;                                                                \
            combine_terms(total, &found, added, count);                                            \
        }                                                                                          \
        for (size_t item = first; !turns && item < (block).end; item += SUM_THREADS) {             \
            SumTerms found = terms;                                                                \
            combine_terms(total, &found, added, count);                                            \
        }                                                                                          \
    }
#define SUM_THREAD GPU_OR_CPU(threadIdx.x, 0)
#else
/* The terms are kept for a run at a time, so that both loops can be vectorized. */
#define COMBINE_OVER_BLOCK(total, block, item, terms, added, count)                                \
    for (size_t first = (block).begin; first < (block).end; first += CPU_SUM_RUN) {                \
        double run[MAX_SUM_TERMS][CPU_SUM_RUN];                                                    \
        size_t length = LESSER((block).end - first, CPU_SUM_RUN);                                  \
        INDEPENDENT                                                                                \
        for (size_t turn = 0; turn < length; turn++) {                                             \
            size_t item = first + turn;                                                            \
            SumTerms found = terms;                                                                \
            UNROLLED                                                                               \
            for (int i = 0; i < (count); i++)                                                      \
                run[i][turn] = found.of[i];                                                        \
        }                                                                                          \
        UNROLLED                                                                                   \
        for (int i = 0; i < (count); i++)                                                          \
            (total)->of[i] = combine_run((total)->of[i], run[i], length, i < (added));             \
    }

PORTABLE double combine_run(double total, const double *run, size_t length, bool is_sum)
{
    double lanes[CPU_SUM_LANES] = {0};
    size_t whole = length / CPU_SUM_LANES * CPU_SUM_LANES;
    for (size_t at = 0; at < whole; at += CPU_SUM_LANES)
        for (int lane = 0; lane < CPU_SUM_LANES; lane++)
            lanes[lane] = combine_term(lanes[lane], run[at + lane], is_sum);
    for (size_t at = whole; at < length; at++)
        total = combine_term(total, run[at], is_sum);
    for (int lane = 0; lane < CPU_SUM_LANES; lane++)
        total = combine_term(total, lanes[lane], is_sum);
    return total;
}
#endif

#define SUM_SIGNATURE(name, Type) bool name(Workspace *workspace, const Type *arguments, Sums sums)

/* `SumTerms step(const Type *, size_t item)` has `count` terms, and the first `added` are sums. */
#define DECLARE_TERMS(step, Type, added, count)                                                    \
    enum { step##_added = (added), step##_terms = (count) };                                       \
    PORTABLE void step##_block(const Type *arguments, SumBlock block, SumTerms *total)             \
    {                                                                                              \
        COMBINE_OVER_BLOCK(total, block, index, step(arguments, index), added, count)              \
    }
