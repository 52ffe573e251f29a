/* The boosted-trees passes on the CPU. */
#include "engine/cpu.h"
#include "gbdt/ops.h"

/* A small table is one chunk, so a chunk is several tasks. */
#define TASKS_PER_CHUNK 16

static Range task_rows(const Chunk *chunk, size_t task)
{
    return task_range(task % TASKS_PER_CHUNK, divide_up(chunk->rows, TASKS_PER_CHUNK), chunk->rows);
}

typedef struct Predicting {
    const Prediction *prediction;
    const Chunk *chunks;
    size_t lane_size;
    double *lanes; /* for each, a row's margins and slots; the slots are missing between rows */
} Predicting;

static void add_trees_task(const void *context, size_t task, unsigned lane)
{
    const Predicting *work = context;
    const Prediction *prediction = work->prediction;
    const Chunk *chunk = &work->chunks[task / TASKS_PER_CHUNK];
    double *margins = work->lanes + lane * work->lane_size;
    double *slots = margins + prediction->output_count;
    Range rows = task_rows(chunk, task);
    for (size_t row = rows.begin; row < rows.end; row++) {
        double *stored = prediction->margins + chunk->first_row + row;
        FOR_EACH_VALUE (present, &prediction->source, chunk, row)
            row_set(slots, present.feature, present.value);
        for (uint32_t output = 0; output < prediction->output_count; output++)
            margins[output] = stored[output * prediction->rows];
        forest_add_margins(&prediction->forest, slots, margins);
        for (uint32_t output = 0; output < prediction->output_count; output++)
            stored[output * prediction->rows] = margins[output];
        FOR_EACH_VALUE (present, &prediction->source, chunk, row)
            row_set(slots, present.feature, NAN);
    }
}

bool cpu_add_trees(Workspace *workspace, const Prediction *prediction, const Input *input)
{
    unsigned lanes = threads_limit();
    size_t size =
        round_up(prediction->output_count + 2 * (size_t)prediction->feature_count + 1, 16);
    Predicting work = {prediction, input->chunks, size,
                       ALLOCATE_ZEROED(workspace, double, lanes *size)};
    if (!work.lanes)
        return false;
    for (unsigned lane = 0; lane < lanes; lane++)
        for (uint32_t feature = 0; feature < prediction->feature_count; feature++)
            row_set(work.lanes + lane * size + prediction->output_count, feature, NAN);
    bool done = parallel_for_lanes(workspace_monitor(workspace), lanes,
                                   input->chunk_count * TASKS_PER_CHUNK, add_trees_task, &work);
    workspace_release(workspace, work.lanes);
    return done;
}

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
    static void step##_task(const void *context, size_t task, unsigned lane)                       \
    {                                                                                              \
        (void)lane;                                                                                \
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

GBDT_PASSES(DEFINE_CPU_PASS)
