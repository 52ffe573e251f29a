/* The boosting passes on the CPU. */
#include "gbdt/binning/cpu_tasks.h"
#include "gbdt/boosting/ops.h"
#include "gbdt/model/vector_forest.h"

/* One thread lays trees out for vectors, in about the time that it would walk them for these rows.
 */
#define ROWS_PER_THREAD_FOR_VECTORS 2048

typedef struct PredictionTasks {
    const Prediction *prediction;
    const VectorForest *vectors;
    const Chunk *chunks;
    size_t lane_size;
    double *lanes; /* for each, a row's margins and slots; the slots are missing between rows */
} PredictionTasks;

static void add_trees_task(const void *context, size_t task)
{
    const PredictionTasks *work = context;
    const Prediction *prediction = work->prediction;
    const Chunk *chunk = &work->chunks[task / TASKS_PER_CHUNK];
    double *margins = work->lanes + task_lane() * work->lane_size;
    double *slots = margins + prediction->output_count;
    Range rows = task_rows(chunk, task);
    for (size_t row = rows.begin; row < rows.end; row++) {
        double *stored = prediction->margins + chunk->first_row + row;
        FOR_EACH_VALUE (present, &prediction->source, chunk, row)
            row_set(slots, present.feature, present.value);
        for (uint32_t output = 0; output < prediction->output_count; output++)
            margins[output] = stored[output * prediction->rows];
        forest_derive(&prediction->forest, slots);
        vector_forest_add_margins(work->vectors, slots, margins);
        for (uint32_t output = 0; output < prediction->output_count; output++)
            stored[output * prediction->rows] = margins[output];
        FOR_EACH_VALUE (present, &prediction->source, chunk, row)
            row_set(slots, present.feature, NAN);
    }
}

static bool add_trees(Workspace *passing, const Prediction *prediction, const Input *input)
{
    unsigned lanes = threads_limit();
    Arena arena = arena_over(passing);
    VectorForest vectors = {.forest = prediction->forest};
    if (input->rows >= (uint64_t)lanes * ROWS_PER_THREAD_FOR_VECTORS &&
        !vector_forest_build(&prediction->forest, &arena, &arena, &vectors))
        return false;
    size_t size = round_up(prediction->output_count + forest_slot_count(&prediction->forest), 16);
    PredictionTasks work = {prediction, &vectors, input->chunks, size,
                            ALLOCATE_ZEROED(passing, double, lanes *size)};
    if (!work.lanes)
        return false;
    for (unsigned lane = 0; lane < lanes; lane++)
        for (uint32_t feature = 0; feature < prediction->forest.feature_count; feature++)
            row_set(work.lanes + lane * size + prediction->output_count, feature, NAN);
    return parallel_for_lanes(workspace_monitor(passing), lanes,
                              input->chunk_count * TASKS_PER_CHUNK, add_trees_task, &work);
}

bool cpu_add_trees(Workspace *workspace, const Prediction *prediction, const Input *input)
{
    Workspace *passing = workspace_open(workspace_device(workspace), workspace_monitor(workspace));
    bool done = passing && add_trees(passing, prediction, input);
    workspace_close(passing);
    return done;
}

BOOSTING_PASSES(DEFINE_CPU_PASS)
