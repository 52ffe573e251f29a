/* Keeps a dataset's margins: starts them, adds trees to them, and ranks rows by them. */
#include "gbdt/boosting/margins.h"

#include "gbdt/binning/order.h"
#include "gbdt/model/vector_forest.h"

/* Few enough that a pass ends in a fraction of a second, and so can be cancelled. */
#define WALKS_PER_PASS ((uint64_t)1 << 29)
#define TREES_PER_PASS 256

/* A CPU can be cancelled within a pass. It takes as many trees as stay in a core's own cache. */
#define STEPS_PER_CPU_PASS 32768

bool margins_fill(Workspace *device, const Targets *targets, const double *base_margins)
{
    bool done = true;
    for (size_t output = 0; done && output < targets->output_count; output++)
        done = RUN_PASS(device, fill_values,
                        &(Fill){targets->margins + output * targets->rows, base_margins[output]},
                        targets->rows);
    return done;
}

bool dataset_reset_margins(Dataset *dataset, const Model *model)
{
    Workspace *device = dataset->input->workspace;
    Targets *targets = &dataset->targets;
    targets->rows = dataset->input->rows;
    targets->output_count = model->output_count;
    targets->margins = ALLOCATE(device, double, (size_t)targets->rows * targets->output_count);
    return targets->margins && margins_fill(device, targets, model->base_margins);
}

bool forest_upload(Workspace *device, const Forest *forest, Forest *uploaded)
{
    *uploaded = *forest;
    uploaded->roots = UPLOAD(device, Root, forest->roots, forest->tree_count);
    uploaded->steps = UPLOAD(device, Step, forest->steps, forest->step_count);
    uploaded->leaves = UPLOAD(device, double, forest->leaves, forest->step_count);
    uploaded->sets = UPLOAD(device, uint32_t, forest->sets, forest->set_words);
    uploaded->derived = UPLOAD(device, PackedDerived, forest->derived, forest->derived_count);
    uploaded->levels = UPLOAD(device, uint8_t, forest->levels, forest->level_count);
    return monitor_running(workspace_monitor(device));
}

static uint32_t trees_per_pass(const Workspace *device, const Forest *forest, uint32_t rows)
{
    if (workspace_is_gpu(device))
        return LESSER(WALKS_PER_PASS / rows + 1, TREES_PER_PASS);
    uint64_t trees = (uint64_t)STEPS_PER_CPU_PASS * forest->tree_count / (forest->step_count + 1);
    return GREATER(trees / GROUP_TREES, 1) * GROUP_TREES;
}

bool dataset_add_forest(Dataset *dataset, const Forest *uploaded)
{
    Workspace *device = dataset->input->workspace;
    const Targets *targets = &dataset->targets;
    Prediction prediction = {dataset->values, *uploaded, targets->margins, targets->rows,
                             targets->output_count};
    uint32_t at_once = trees_per_pass(device, uploaded, targets->rows);
    bool done = true;
    for (uint32_t first = 0; done && first < uploaded->tree_count; first += at_once) {
        monitor_advance(workspace_monitor(device), first, uploaded->tree_count);
        prediction.forest.roots = uploaded->roots + first;
        prediction.forest.tree_count = LESSER(uploaded->tree_count - first, at_once);
        done = RUN_PASS(device, add_trees, &prediction, dataset->input) &&
               workspace_finish(device) && monitor_running(workspace_monitor(device));
    }
    return done;
}

static void forest_release(Workspace *device, const Forest *uploaded)
{
    RELEASE(device, uploaded->roots, uploaded->steps, uploaded->leaves, uploaded->sets,
            uploaded->derived, uploaded->levels);
}

static bool add_forest(Dataset *dataset, const Forest *forest)
{
    Workspace *device = dataset->input->workspace;
    Forest uploaded;
    bool done = forest_upload(device, forest, &uploaded) && dataset_add_forest(dataset, &uploaded);
    forest_release(device, &uploaded);
    return done;
}

bool dataset_add_trees(Dataset *dataset, Workspace *host, const Table *table, const Tree *trees,
                       uint32_t tree_count)
{
    Workspace *passing = workspace_open(workspace_device(host), workspace_monitor(host));
    Arena arena = arena_over(passing);
    Forest forest;
    bool done = passing &&
                forest_build(&table->model, trees, tree_count, &table->features, &arena, &forest) &&
                add_forest(dataset, &forest);
    workspace_close(passing);
    return done;
}

bool dataset_rank(const Dataset *dataset, Ranking *ranking)
{
    Workspace *device = dataset->input->workspace;
    Ordering ordering = {dataset->targets.margins, -1, dataset->groups.of_row,
                         .group_count = dataset->groups.count};
    bool done = order_items(device, &ordering, dataset->targets.rows);
    RELEASE(device, ordering.keys);
    ranking->targets = dataset->targets;
    ranking->groups = dataset->groups;
    ranking->order = ordering.order;
    return done;
}
