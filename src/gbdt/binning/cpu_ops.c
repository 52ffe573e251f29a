/* The binning passes on the CPU. */
#include "gbdt/binning/cpu_tasks.h"
#include "gbdt/binning/ops.h"

PORTABLE void read_values(const Chunk *chunk, int column, Range rows, double *values)
{
    if (!chunk->nulls && rows.begin + VALUES_AT_ONCE <= rows.end)
        memcpy(values, chunk_value(chunk, column, rows.begin), VALUES_AT_ONCE * sizeof *values);
    else
        for (size_t i = 0; i < VALUES_AT_ONCE; i++)
            values[i] =
                rows.begin + i < rows.end ? scalar_value(chunk, column, rows.begin + i) : NAN;
}

/* A column at a time, as the values lie in memory, for as many rows as stay in the cache. */
#define DEFINE_CPU_VALUE_PASS(step, Type)                                                          \
    static void step##_task(const void *context, size_t task)                                      \
    {                                                                                              \
        const Pass *pass = context;                                                                \
        const Type arguments = *(const Type *)pass->arguments;                                     \
        const Chunk chunk = ((const Chunk *)pass->items)[task / TASKS_PER_CHUNK];                  \
        Range rows = task_rows(&chunk, task);                                                      \
        Values lists = arguments.source;                                                           \
        lists.scalar_count = 0;                                                                    \
        for (uint32_t i = 0; i < arguments.source.scalar_count; i++) {                             \
            Scalar scalar = arguments.source.scalars[i];                                           \
            for (size_t row = rows.begin; row < rows.end; row += VALUES_AT_ONCE) {                 \
                double values[VALUES_AT_ONCE];                                                     \
                read_values(&chunk, scalar.column, (Range){row, rows.end}, values);                \
                step(&arguments, chunk.first_row + row, scalar.feature, values, VALUES_AT_ONCE);   \
            }                                                                                      \
        }                                                                                          \
        for (size_t row = rows.begin; lists.first_entry && row < rows.end; row++)                  \
            FOR_EACH_VALUE (present, &lists, &chunk, row)                                          \
                step(&arguments, chunk.first_row + row, present.feature, &present.value, 1);       \
    }                                                                                              \
    VALUE_SIGNATURE(cpu_##step, Type)                                                              \
    {                                                                                              \
        return parallel_for(workspace_monitor(workspace), input->chunk_count * TASKS_PER_CHUNK,    \
                            step##_task, &(Pass){arguments, input->chunks, input->chunk_count});   \
    }

BINNING_PASSES(DEFINE_CPU_PASS)
