/*
 * Grows trees by the histogram method, as LightGBM and XGBoost's `hist` do. It is for dense data,
 * in which each value is a byte, the number of its bin (binning/bins.c).
 *
 * Rows are kept grouped by node. Each level takes three steps:
 *
 * 1. For each node, sum the gradients of its rows in each bin of each column. Of two siblings, only
 *    the one with fewer rows is counted. The other's histogram is their parent's less that one.
 * 2. Scan each column's bins for the best split, and give each node the best of its columns'.
 * 3. Partition each node's rows between its children.
 *
 * The sums are integers, so neither the order of the rows nor the subtraction changes them.
 *
 * Waiting for a GPU after each level would take much of a small tree's time. So the host queues a
 * level knowing only that it has at most twice the nodes of the one above. Once that bound would
 * waste memory, it asks for the true number. A level that still does not fit is done in batches, so
 * memory follows the real nodes and then stops growing.
 */
#include "gbdt/boosting/grower.h"

#define MIN_LEVEL_BYTES ((size_t)32 << 20)
#define MAX_LEVEL_BYTES ((size_t)2 << 30)
#define MAX_UNCOUNTED_NODES 512

typedef struct HistogramGrower {
    Grower grower;
    GrowerSetup setup;
    Workspace *device;
    BinnedMatrix binned;
    uint32_t batch_capacity;
    uint32_t *level_first;
    uint32_t *orders[2];
    Scratch histograms[2];
    Scratch nodes;
    Scratch candidates;
    LevelScratch scratch;
    Scratch host_nodes;
} HistogramGrower;

static bool split_level(HistogramGrower *self, HistogramLevel *level, uint32_t node_bound)
{
    uint32_t most = LESSER(node_bound, self->batch_capacity);
    level->histograms = SCRATCH(self->device, &self->histograms[level->depth % 2], Sum,
                                most * level->bins.slot_count);
    level->candidates =
        SCRATCH(self->device, &self->candidates, Split, (size_t)most * level->bins.column_count);
    bool done = level->histograms && level->candidates;
    for (level->batch_first = 0; done && level->batch_first < node_bound;
         level->batch_first += most) {
        level->batch_size = LESSER(node_bound - level->batch_first, most);
        done = RUN_PASS(self->device, split_batch, level, &self->scratch) &&
               (most == node_bound || workspace_finish(self->device)) &&
               monitor_running(workspace_monitor(self->device));
    }
    level->parents = most == node_bound ? level->histograms : NULL;
    return done;
}

/* The nodes down to the level, and those of the level itself. */
static bool download_nodes(HistogramGrower *self, const HistogramLevel *level, uint32_t bounds[2],
                           GrownTree *tree)
{
    if (!workspace_copy(self->device, bounds, self->level_first + level->depth, 2 * sizeof *bounds))
        return false;
    *tree = (GrownTree){
        SCRATCH(self->setup.assignment->host, &self->host_nodes, GrownNode, bounds[1]), bounds[1]};
    return tree->nodes &&
           workspace_copy(self->device, tree->nodes, level->nodes, tree->count * sizeof(GrownNode));
}

static bool limit_leaves(HistogramGrower *self, const HistogramLevel *level, uint32_t bounds[2])
{
    GrownTree tree;
    return download_nodes(self, level, bounds, &tree) &&
           close_hopeless_nodes(self->setup.assignment->host, &level->rules, tree, bounds[0]) &&
           workspace_copy(self->device, level->nodes + bounds[0], tree.nodes + bounds[0],
                          (bounds[1] - bounds[0]) * sizeof(GrownNode));
}

static bool grow(Grower *grower, const Rules *rules, Gradient *gradients, const GrownNode *root,
                 GrownTree *tree)
{
    HistogramGrower *self = (HistogramGrower *)grower;
    Workspace *device = self->device;
    HistogramLevel level = {*rules, self->binned.bins, gradients,
                            EXTEND(device, &self->nodes, GrownNode, 0, 1),
                            .level_first = self->level_first};
    if (!level.nodes ||
        !RUN_PASS(device, start_root, &(RootSetup){*root, level.nodes, self->level_first}, 2))
        return false;
    uint32_t bounds[2] = {0, 1}; /* upper bounds on the level's first node and its end */
    for (; level.depth < rules->max_depth; level.depth++) {
        if (has_too_many_leaves(rules, bounds[1]) && !limit_leaves(self, &level, bounds))
            return false;
        if (bounds[1] - bounds[0] > LESSER(self->batch_capacity, MAX_UNCOUNTED_NODES) &&
            !workspace_copy(device, bounds, self->level_first + level.depth, sizeof bounds))
            return false;
        uint32_t node_bound = bounds[1] - bounds[0];
        if (node_bound == 0)
            break;
        level.nodes =
            EXTEND(device, &self->nodes, GrownNode, bounds[1], bounds[1] + 2 * (size_t)node_bound);
        level.is_last = level.depth + 1 == rules->max_depth;
        level.order = level.next_order;
        level.next_order = self->orders[level.depth % 2];
        if (!level.nodes || !split_level(self, &level, node_bound) ||
            !RUN_PASS(device, move_rows, &level, &self->scratch))
            return false;
        bounds[0] = bounds[1];
        bounds[1] += 2 * node_bound;
    }
    return download_nodes(self, &level, bounds, tree);
}

static void describe(const Grower *grower, const Split *split, SplitCondition *condition)
{
    const HistogramGrower *self = (const HistogramGrower *)grower;
    uint32_t feature = condition->feature = self->binned.columns[split->column].feature;
    uint32_t part = split->column - self->binned.first_column[feature];
    if (feature >= self->setup.features->own_count) {
        condition->threshold = level_threshold(split->position);
        return;
    }
    if (!self->setup.features->info[feature].is_category) {
        uint32_t below = split->position ? part * COLUMN_CUTS + split->position : 0;
        condition->threshold = cut_after(self->setup.cuts, feature, below);
        return;
    }
    uint32_t code = part * COLUMN_BINS;
    for (uint32_t bin = 1; bin <= COLUMN_BINS; bin++, code++)
        condition->set[code / 32] |= (split->set[bin / 32] >> bin % 32 & 1) << code % 32;
}

static bool set_levels(Grower *grower, const uint8_t *levels)
{
    HistogramGrower *self = (HistogramGrower *)grower;
    LevelBinning binning = {self->binned.bins, derived_count(self->setup.features), levels};
    return RUN_PASS(self->device, bin_levels, &binning, binning.bins.rows);
}

static Grower *fork_grower(const Grower *grower)
{
    const HistogramGrower *self = (const HistogramGrower *)grower;
    BinnedMatrix binned = self->binned;
    return derived_count(self->setup.features) == 0 || bins_duplicate(self->device, &binned.bins)
               ? histogram_grower(&self->setup, &binned)
               : NULL;
}

Grower *histogram_grower(const GrowerSetup *setup, const BinnedMatrix *binned)
{
    Workspace *device = setup->assignment->device;
    HistogramGrower *self =
        CREATE(setup->assignment->host, HistogramGrower, {grow, describe, set_levels, fork_grower},
               *setup, device, .binned = *binned);
    if (!self)
        return NULL;
    const Bins *bins = &binned->bins;
    size_t rows = bins->rows;
    size_t level_bytes =
        LESSER(GREATER(rows * bins->column_count / 4, MIN_LEVEL_BYTES), MAX_LEVEL_BYTES);
    size_t node_bytes = bins->slot_count * sizeof(Sum) + bins->column_count * sizeof(Split);
    self->batch_capacity = round_up(level_bytes / GREATER(node_bytes, 1) + 1, 2);
    self->level_first = ALLOCATE(device, uint32_t, MAX_TREE_DEPTH + 2);
    self->orders[0] = ALLOCATE(device, uint32_t, rows);
    self->orders[1] = ALLOCATE(device, uint32_t, rows);
    return monitor_running(workspace_monitor(device)) ? &self->grower : NULL;
}
