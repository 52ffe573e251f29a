/* The passes of pass.h on the CPU's threads. */
#pragma once

#include "engine/pass.h"
#include "engine/threads.h"

/* Items to a task: enough to hide the cost of claiming it, few enough to balance and cancel. */
#define CPU_GRAIN 16384

/* Few items may each be slow, as paths are, so a short pass gets smaller tasks. */
static inline size_t cpu_grain(size_t count)
{
    return count < 16 * CPU_GRAIN ? CPU_GRAIN / 4 : CPU_GRAIN;
}

/* Compiles a function twice, and picks by the processor when the program starts. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

typedef struct Pass {
    const void *arguments;
    const void *items;
    size_t count;
} Pass;

#define DEFINE_CPU_PASS(kind, ...) DEFINE_CPU_##kind##_PASS(__VA_ARGS__)

/* For a step that only the host runs, and only in one file. */
#define DEFINE_HOST_PASS(kind, step, Type, ...)                                                    \
    static kind##_SIGNATURE(cpu_##step, Type);                                                     \
    DEFINE_CPU_PASS(kind, step, Type, ##__VA_ARGS__)

#define DEFINE_CPU_INDEX_PASS(step, Type) DEFINE_CPU_GRAIN_PASS(step, Type, cpu_grain(count))

/*
 * Macros, so that the step is compiled into its loop. Copied arguments can stay in registers.
 * `items_per_task` is an expression of `arguments` and `count`.
 */
#define DEFINE_CPU_GRAIN_PASS(step, Type, items_per_task)                                          \
    static void step##_task(const void *context, size_t task)                                      \
    {                                                                                              \
        const Pass *pass = context;                                                                \
        const Type arguments = *(const Type *)pass->arguments;                                     \
        Range range = task_range(task, *(const size_t *)pass->items, pass->count);                 \
        for (size_t index = range.begin; index < range.end; index++)                               \
            step(&arguments, index);                                                               \
    }                                                                                              \
    INDEX_SIGNATURE(cpu_##step, Type)                                                              \
    {                                                                                              \
        size_t grain = items_per_task;                                                             \
        return parallel_for(workspace_monitor(workspace), divide_up(count, grain), step##_task,    \
                            &(Pass){arguments, &grain, count});                                    \
    }

/* A team's step is long enough to be a task by itself. */
#define DEFINE_CPU_TEAM_PASS(step, Type)                                                           \
    static VECTORIZED void step##_task(const void *context, size_t task)                           \
    {                                                                                              \
        step((const Type *)context, task);                                                         \
    }                                                                                              \
    TEAM_SIGNATURE(cpu_##step, Type)                                                               \
    {                                                                                              \
        return parallel_for(workspace_monitor(workspace), count, step##_task, arguments);          \
    }

/* A span begins at a multiple of `grain`. */
#define DEFINE_CPU_SPAN_PASS(step, Type, grain, ...)                                               \
    static VECTORIZED void step##_task(const void *context, size_t task)                           \
    {                                                                                              \
        const Pass *pass = context;                                                                \
        const Type arguments = *(const Type *)pass->arguments;                                     \
        Range range = task_range(task, grain, pass->count);                                        \
        step(&arguments, (Span){range.begin, range.end, 1});                                       \
    }                                                                                              \
    SPAN_SIGNATURE(cpu_##step, Type)                                                               \
    {                                                                                              \
        return parallel_for(workspace_monitor(workspace), divide_up(count, grain), step##_task,    \
                            &(Pass){arguments, NULL, count});                                      \
    }

#define DEFINE_CPU_ROW_PASS(step, Type)                                                            \
    static void step##_task(const void *context, size_t task)                                      \
    {                                                                                              \
        const Pass *pass = context;                                                                \
        const Type arguments = *(const Type *)pass->arguments;                                     \
        const Chunk chunk = ((const Chunk *)pass->items)[task];                                    \
        for (uint32_t row = 0; row < chunk.rows; row++)                                            \
            step(&arguments, &chunk, row);                                                         \
    }                                                                                              \
    ROW_SIGNATURE(cpu_##step, Type)                                                                \
    {                                                                                              \
        return parallel_for(workspace_monitor(workspace), input->chunk_count, step##_task,         \
                            &(Pass){arguments, input->chunks, input->chunk_count});                \
    }
