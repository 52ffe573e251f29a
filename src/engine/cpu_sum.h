/* The passes of sum.h on the CPU: the threads take blocks, and the caller adds up their sums. */
#pragma once

#include "engine/cpu.h"
#include "engine/sum.h"

typedef struct SumPass {
    const void *arguments;
    Sums sums;
    uint32_t count;    /* of blocks */
    uint32_t per_task; /* more than one if segments are small */
} SumPass;

bool cpu_sum_pass(Workspace *workspace, Task task, const void *arguments, Sums sums, int added,
                  int count);

#define DEFINE_CPU_SUM_PASS(step, Type)                                                            \
    static VECTORIZED void step##_task(const void *context, size_t task)                           \
    {                                                                                              \
        const SumPass pass = *(const SumPass *)context;                                            \
        const Type arguments = *(const Type *)pass.arguments;                                      \
        Range range = task_range(task, pass.per_task, pass.count);                                 \
        for (size_t number = range.begin; number < range.end; number++) {                          \
            SumTerms total = {{0}};                                                                \
            step##_block(&arguments, sum_block_at(&pass.sums, number, CPU_SUM_BLOCK), &total);     \
            pass.sums.partial[number] = total;                                                     \
        }                                                                                          \
    }                                                                                              \
    SUM_SIGNATURE(cpu_##step, Type)                                                                \
    {                                                                                              \
        return cpu_sum_pass(workspace, step##_task, arguments, sums, step##_added, step##_terms);  \
    }
