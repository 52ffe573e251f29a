/*
 * The SHAP values of a whole table, by the method of gbdt/model/shap.c.
 *
 * The result is many times larger than the table, so it is computed a batch of rows at a time, as
 * it is fetched. The first batch is small, which makes LIMIT cheap, and each next one is twice as
 * large, up to what keeps the device busy.
 *
 * A batch's rows are dealt into blocks by the class that they are explained for, so that all the
 * rows of a block walk the same trees. As many blocks as there is memory for make a wave, which
 * goes through the trees a piece at a time. One thread adds up all of a row's contributions, in the
 * order of the trees, so neither the device nor any of these sizes changes a bit.
 */
#include "engine/cpu.h"
#include "gbdt/boosting/margins.h"
#include "gbdt/jobs/apply.h"
#include "gbdt/jobs/explain_steps.h"

/* Work is counted in points of splits. A piece of this many stays in a CPU's cache, and ends soon
 * enough on a GPU that the job can be cancelled. */
#define POINTS_PER_PIECE 65536

/* About ten milliseconds of a CPU, which hides what it costs to fetch a batch. */
#define POINTS_PER_FIRST_BATCH (1 << 24)

/* A GPU takes about as long for the first as for one row, and the second fills the largest. */
#define FEWEST_GPU_ROWS 8192
#define MOST_GPU_ROWS 262144

/* Enough to share evenly among a CPU's threads, and to leave few lanes of each class empty. */
#define BLOCKS_PER_SHARE 8

/* The most that a wave or a batch takes, unless the smallest possible one needs more. */
#define MOST_BYTES ((uint64_t)256 << 20)
#define SHARE_OF_DEVICE 8

EXPLAIN_PASSES(DEFINE_CPU_PASS)

/* The rows that have been computed last. The arrays are on the host. */
typedef struct RowBatch {
    uint64_t first_row;
    uint32_t rows;
    Chunk ids;
    uint32_t *outputs;
    uint32_t *lane_rows;
    PlacedNumber *largest;
} RowBatch;

typedef struct Explained {
    JobResult result;
    Assignment *assignment;
    const ExplainParameters *asked;
    const Model *model;
    Forest forest;
    Explainer explainer;
    Values values;
    double *bases; /* for each output */
    bool takes_likeliest;
    uint32_t most_splits; /* of an output */
    uint32_t splits_per_piece;
    uint32_t lanes_per_wave;
    uint32_t next_batch_rows;
    uint32_t most_batch_rows;

    /* These are on the device. */
    ExplainPass pass;
    Scratch chunks;
    Chunk ids;
    double *margins;
    uint32_t *outputs;
    uint32_t *lane_rows;

    Scratch host_chunks;
    RowBatch batch;
    uint64_t returned; /* of the batch's result rows */
} Explained;

static bool is_wanted(const Explained *job, uint32_t output)
{
    return job->takes_likeliest || output == output_of_class(job->model, job->asked->for_class);
}

/* Lists the wanted trees by their outputs, and puts them on the device. */
static bool lay_out_trees(Explained *job)
{
    Workspace *host = job->assignment->host;
    Workspace *device = job->assignment->device;
    const Model *model = job->model;
    ShapTrees *lists = ALLOCATE_ZEROED(host, ShapTrees, model->output_count + 1);
    uint32_t *first_splits = ALLOCATE_ZEROED(host, uint32_t, model->output_count + 1);
    job->bases = UPLOAD(host, double, model->base_margins, model->output_count);
    if (!lists || !first_splits || !job->bases)
        return false;
    for (uint32_t tree = 0; tree < model->tree_count; tree++) {
        uint32_t output = model->trees[tree].output;
        if (is_wanted(job, output)) {
            lists[output + 1].split_count += model->trees[tree].node_count / 2;
            lists[output + 1].point_count += explainer_count_points(&job->explainer, tree);
        }
    }
    for (uint32_t output = 0; output < model->output_count; output++) {
        job->most_splits = GREATER(job->most_splits, lists[output + 1].split_count);
        first_splits[output + 1] = lists[output + 1].split_count += lists[output].split_count;
        lists[output + 1].point_count += lists[output].point_count;
    }
    ShapTrees all = lists[model->output_count];
    all.splits = ALLOCATE(host, ShapSplit, all.split_count);
    all.points = ALLOCATE(host, ShapPoint, all.point_count);
    for (uint32_t tree = 0; tree < model->tree_count; tree++) {
        uint32_t output = model->trees[tree].output;
        if (!monitor_running(workspace_monitor(host)))
            return false;
        lists[output].splits = all.splits;
        lists[output].points = all.points;
        if (is_wanted(job, output))
            job->bases[output] += explainer_add_tree(&job->explainer, tree, &lists[output]);
    }
    job->pass.trees = all;
    job->pass.trees.sets = job->pass.forest.sets;
    job->pass.first_splits = UPLOAD(device, uint32_t, first_splits, model->output_count + 1);
    if (workspace_is_gpu(device) && monitor_running(workspace_monitor(host))) {
        job->pass.trees.splits = UPLOAD(device, ShapSplit, all.splits, all.split_count);
        job->pass.trees.points = UPLOAD(device, ShapPoint, all.points, all.point_count);
        RELEASE(host, all.splits, all.points);
    }
    RELEASE(host, lists, first_splits);
    return monitor_running(workspace_monitor(host));
}

static uint32_t class_count(const Explained *job)
{
    return job->takes_likeliest ? job->model->output_count : 1;
}

/* The most that a batch can fill, since the last block of each class may be nearly empty. */
static size_t most_lanes(const Explained *job)
{
    size_t classes = LESSER(class_count(job), job->most_batch_rows);
    return round_up(job->most_batch_rows + (classes - 1) * SHAP_BLOCK_ROWS, SHAP_BLOCK_ROWS);
}

static void choose_sizes(Explained *job)
{
    Workspace *device = job->assignment->device;
    const ExplainPass *pass = &job->pass;
    uint64_t points = pass->trees.point_count + pass->feature_count + 1;
    job->splits_per_piece = POINTS_PER_PIECE * (uint64_t)pass->trees.split_count / points + 1;

    uint64_t first = FEWEST_GPU_ROWS;
    uint64_t most = MOST_GPU_ROWS;
    uint64_t lanes = MOST_GPU_ROWS;
    if (!workspace_is_gpu(device)) {
        uint64_t block_each = (uint64_t)threads_limit() * SHAP_BLOCK_ROWS;
        first = round_up(POINTS_PER_FIRST_BATCH / points + 1, block_each);
        most = BLOCKS_PER_SHARE * GREATER(first, (uint64_t)class_count(job) * SHAP_BLOCK_ROWS);
        lanes = BLOCKS_PER_SHARE * block_each;
    }
    uint64_t bytes = LESSER(MOST_BYTES, device_limit(workspace_device(device)) / SHARE_OF_DEVICE);
    uint64_t row_bytes = (pass->top + 1) * sizeof(PlacedNumber) + class_count(job) * sizeof(double);
    most = LESSER(most, round_up(bytes / row_bytes + 1, SHAP_BLOCK_ROWS));
    job->most_batch_rows = LESSER(most, job->assignment->inputs[GBDT_ROWS].rows);
    job->next_batch_rows = LESSER(first, job->most_batch_rows);
    uint64_t lane_bytes = (pass->lane_size + 1) * sizeof(double);
    lanes = LESSER(lanes, round_up(bytes / lane_bytes + 1, SHAP_BLOCK_ROWS));
    job->lanes_per_wave = LESSER(lanes, most_lanes(job));
}

static bool allocate_batch(Explained *job)
{
    Workspace *host = job->assignment->host;
    Workspace *device = job->assignment->device;
    size_t rows = job->most_batch_rows;
    job->pass.blocks = ALLOCATE(device, double, job->lanes_per_wave * job->pass.lane_size);
    job->pass.largest = ALLOCATE(device, PlacedNumber, rows * job->pass.top);
    job->pass.outputs = job->outputs = ALLOCATE(device, uint32_t, rows);
    job->lane_rows = ALLOCATE(device, uint32_t, most_lanes(job));
    job->margins = ALLOCATE(device, double, rows *class_count(job));
    job->ids = workspace_allocate_chunk(device, rows, 1);
    job->batch = (RowBatch){.ids = workspace_allocate_chunk(host, rows, 1),
                            .outputs = ALLOCATE(host, uint32_t, rows),
                            .lane_rows = ALLOCATE(host, uint32_t, most_lanes(job)),
                            .largest = ALLOCATE(host, PlacedNumber, rows * job->pass.top)};
    return monitor_running(workspace_monitor(host));
}

/* Makes the batch an input of its own, from slices of the table's chunks. */
static bool slice_input(Explained *job, Input *slice)
{
    const Input *table = &job->assignment->inputs[GBDT_ROWS];
    uint64_t first = job->batch.first_row;
    uint32_t next = 1;
    BISECT(next, table->chunk_count, middle, table->chunks[middle].first_row <= first);
    const Chunk *whole = &table->chunks[next - 1];
    BISECT(next, table->chunk_count, middle,
           table->chunks[middle].first_row < first + job->batch.rows);
    size_t count = table->chunks + next - whole;
    Chunk *chunks = SCRATCH(job->assignment->host, &job->host_chunks, Chunk, count);
    Chunk *uploaded = SCRATCH(table->workspace, &job->chunks, Chunk, count);
    if (!chunks || !uploaded)
        return false;
    for (Chunk *chunk = chunks; chunk < chunks + count; chunk++, whole++) {
        uint64_t skipped = GREATER(first, whole->first_row) - whole->first_row;
        *chunk = *whole;
        chunk->values += skipped;
        chunk->nulls = whole->nulls ? whole->nulls + skipped : NULL;
        chunk->first_row = whole->first_row + skipped - first;
        chunk->rows = LESSER(whole->rows - skipped, job->batch.rows - chunk->first_row);
    }
    *slice = (Input){table->workspace, table->columns, job->batch.rows,
                     chunks,           count,          .device_chunks = uploaded};
    job->pass.chunks = uploaded;
    job->pass.chunk_count = count;
    job->pass.source = job->values;
    if (job->values.first_entry)
        job->pass.source.first_entry += first;
    return workspace_copy(table->workspace, uploaded, chunks, count * sizeof *chunks);
}

static bool fetch_ids(Explained *job, const Input *slice)
{
    ColumnCopy copy = {job->asked->apply.roles.id, job->ids.values, job->ids.nulls};
    job->batch.ids.rows = job->batch.rows;
    return copy.column == NO_COLUMN ||
           (RUN_PASS(slice->workspace, copy_column, &copy, slice) &&
            workspace_copy_rows(slice->workspace, &job->batch.ids, &job->ids, 0, 1));
}

/* Leaves each row's output on both the host and the device. */
static bool choose_outputs(Explained *job, Input *slice)
{
    Workspace *device = slice->workspace;
    RowBatch *batch = &job->batch;
    size_t bytes = batch->rows * sizeof(uint32_t);
    if (!job->takes_likeliest) {
        for (uint32_t row = 0; row < batch->rows; row++)
            batch->outputs[row] = output_of_class(job->model, job->asked->for_class);
        return workspace_copy(device, job->outputs, batch->outputs, bytes);
    }
    Targets targets = {
        .rows = batch->rows, .output_count = job->model->output_count, .margins = job->margins};
    Dataset dataset = {.input = slice, .values = job->pass.source, .targets = targets};
    ClassChoice choice = {job->margins, batch->rows, job->model->output_count, job->outputs};
    return margins_fill(device, &targets, job->model->base_margins) &&
           dataset_add_forest(&dataset, &job->pass.forest) &&
           RUN_PASS(device, choose_likeliest, &choice, batch->rows) &&
           workspace_copy(device, batch->outputs, job->outputs, bytes);
}

/* A counting sort by output, in which each output begins a block. Returns the number of lanes. */
static uint32_t deal_rows(const RowBatch *batch, uint32_t output_count)
{
    uint32_t next[MAX_CLASSES + 1] = {0};
    for (uint32_t row = 0; row < batch->rows; row++)
        next[batch->outputs[row] + 1]++;
    for (uint32_t output = 0; output < output_count; output++)
        next[output + 1] = next[output] + round_up(next[output + 1], SHAP_BLOCK_ROWS);
    for (uint32_t lane = 0; lane < next[output_count]; lane++)
        batch->lane_rows[lane] = NO_ROW;
    for (uint32_t row = 0; row < batch->rows; row++)
        batch->lane_rows[next[batch->outputs[row]]++] = row;
    return next[output_count];
}

static bool explain_wave(Explained *job, uint32_t first_lane, uint32_t lanes)
{
    Workspace *device = job->assignment->device;
    ExplainPass *pass = &job->pass;
    pass->lane_rows = job->lane_rows + first_lane;
    bool done = RUN_PASS(device, load_lanes, pass, lanes);
    for (pass->to_split = 0; done && pass->to_split < job->most_splits;) {
        pass->from_split = pass->to_split;
        pass->to_split += job->splits_per_piece;
        done = RUN_PASS(device, walk_lanes, pass, lanes) && workspace_finish(device) &&
               monitor_running(workspace_monitor(device));
    }
    return done && RUN_PASS(device, rank_lanes, pass, lanes);
}

static bool explain_next_batch(Explained *job)
{
    Workspace *device = job->assignment->device;
    RowBatch *batch = &job->batch;
    uint64_t table_rows = job->assignment->inputs[GBDT_ROWS].rows;
    batch->first_row += batch->rows;
    batch->rows = LESSER(job->next_batch_rows, table_rows - batch->first_row);
    job->next_batch_rows = LESSER(2 * job->next_batch_rows, job->most_batch_rows);
    job->returned = 0;
    Monitor *monitor = workspace_monitor(device);
    monitor_enter(monitor, PHASE_COMPUTE);
    monitor_set_share(monitor, (double)batch->first_row / (double)table_rows,
                      (double)(batch->first_row + batch->rows) / (double)table_rows);
    monitor_advance(monitor, 0, 1);
    Input slice;
    if (!slice_input(job, &slice) || !fetch_ids(job, &slice) || !choose_outputs(job, &slice))
        return false;
    uint32_t lanes = deal_rows(batch, job->model->output_count);
    bool done = workspace_copy(device, job->lane_rows, batch->lane_rows, lanes * sizeof(uint32_t));
    for (uint32_t first = 0; done && first < lanes; first += job->lanes_per_wave)
        done = explain_wave(job, first, LESSER(lanes - first, job->lanes_per_wave));
    done = done && workspace_copy(device, batch->largest, job->pass.largest,
                                  sizeof(PlacedNumber) * batch->rows * job->pass.top);
    monitor_enter(monitor, PHASE_RETURN);
    return done;
}

/* A cell of the features' column is a place among the explained features, or this. */
#define BASE_VALUE_CELL (-1)

static bool next_rows(void *result, Chunk *out, bool *is_last)
{
    Explained *job = result;
    const RowBatch *batch = &job->batch;
    uint32_t top = job->pass.top;
    if (job->returned == (uint64_t)batch->rows * (top + 1) && !explain_next_batch(job))
        return false;
    uint64_t left = (uint64_t)batch->rows * (top + 1) - job->returned;
    out->rows = LESSER(out->rows, left);
    size_t row = job->returned / (top + 1);
    uint32_t rank = job->returned % (top + 1);
    bool has_ids = job->asked->apply.roles.id != NO_COLUMN;
    for (uint32_t i = 0; i < out->rows; i++) {
        const PlacedNumber *item = rank ? &batch->largest[row * top + rank - 1] : NULL;
        double contribution = item ? item->number : job->bases[batch->outputs[row]];
        chunk_put(out, EXPLAINED_ID, i, has_ids ? batch->ids.values[row] : (Value){0},
                  !has_ids || batch->ids.nulls[row]);
        chunk_put_integer(out, EXPLAINED_FEATURE, i, item ? (int64_t)item->place : BASE_VALUE_CELL);
        chunk_put_real(out, EXPLAINED_CONTRIBUTION, i,
                       toward_class(job->model, job->asked->for_class, contribution));
        row += rank == top;
        rank = rank == top ? 0 : rank + 1;
    }
    job->returned += out->rows;
    *is_last = out->rows == left &&
               batch->first_row + batch->rows == job->assignment->inputs[GBDT_ROWS].rows;
    return true;
}

/* The first batch is still there if no other has been computed. */
static void rewind_rows(void *result)
{
    Explained *job = result;
    if (job->batch.first_row > 0)
        job->batch.first_row = job->batch.rows = 0;
    job->returned = 0;
}

static char *spell_cell(const void *result, int column, int64_t cell, char *text)
{
    const Explained *job = result;
    if (column == EXPLAINED_ID)
        return assignment_write_key(job->assignment, job->asked->apply.roles.id, cell, text);
    if (cell == BASE_VALUE_CELL)
        return stpcpy(text, BASE_VALUE_NAME);
    return model_spell_feature(job->model, job->explainer.features[cell], text);
}

static JobResult *explain(Assignment *assignment)
{
    Table *table = assignment->unpacked;
    const Model *model = &table->model;
    const ExplainParameters *asked = assignment->parameters;
    uint64_t rows = assignment->inputs[GBDT_ROWS].rows;
    bool takes_likeliest = asked->for_class == NO_CLASS;
    if (takes_likeliest ? model->output_count == 1
                        : asked->for_class >= GREATER(model->classes.count, 1)) {
        monitor_fail_protocol(workspace_monitor(assignment->host), "class for its model");
        return NULL;
    }
    assignment_set_method(assignment, "shap");
    assignment_set_detail(assignment, "rows", rows);
    if (rows == 0)
        return result_of_rows(assignment->host, 0, EXPLAINED_COLUMNS);

    Arena arena = arena_over(assignment->host);
    JobResult result = {.next_rows = next_rows, .rewind = rewind_rows, .spell = spell_cell};
    result.longest_text = sizeof BASE_VALUE_NAME;
    for (uint32_t i = 0; i < model->field_count; i++)
        result.longest_text = GREATER(result.longest_text, feature_name_size(&model->fields[i]));
    Explained *job = CREATE(assignment->host, Explained, result, assignment, asked, model,
                            .takes_likeliest = takes_likeliest);
    if (!job ||
        !forest_build(model, model->trees, model->tree_count, &table->features, &arena,
                      &job->forest) ||
        !explainer_start(&job->explainer, model, &table->features, &job->forest, &arena) ||
        !table_upload(assignment, table, GBDT_ROWS, &job->values) ||
        !forest_upload(assignment->device, &job->forest, &job->pass.forest) || !lay_out_trees(job))
        return NULL;
    job->pass.feature_count = job->explainer.feature_count;
    job->pass.top = LESSER(asked->top, job->pass.feature_count);
    job->pass.lane_size = (size_t)job->forest.feature_count + job->forest.derived_count +
                          job->pass.feature_count + job->explainer.stack_size;
    choose_sizes(job);
    return allocate_batch(job) ? &job->result : NULL;
}

const Algorithm gbdt_explain = {APPLYING, .accepts = accepts_explaining, .run = explain,
                                .gpu_pays_from = FEWEST_GPU_ROWS};
