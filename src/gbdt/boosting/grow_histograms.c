/*
 * Growing trees from histograms, for dense data. Each value is a byte, the number of its bin. Rows
 * are kept in the order of their nodes; of two siblings, the one with fewer rows is counted, and
 * the other is what that leaves of their parent.
 *
 * The host queues a level knowing only that it has at most twice the nodes of the one above. Once
 * that bound would waste memory, it asks for the true number. A level that still does not fit is
 * done in batches, so memory follows the real nodes and then stops growing.
 */
#include "gbdt/boosting/grower.h"

#define LEAST_LEVEL_BYTES ((size_t)32 << 20)
#define MOST_LEVEL_BYTES ((size_t)2 << 30)
#define MOST_UNCOUNTED_NODES 512

typedef struct HistogramGrower {
    Grower grower;
    Soil soil;
    Workspace *device;
    BinnedMatrix binned;
    uint32_t batch_capacity;
    uint32_t *level_first;
    uint32_t *orders[2];
    Scratch histograms[2];
    Scratch nodes;
    Scratch candidates;
    LevelRoom room;
    Scratch host_nodes;
} HistogramGrower;

static bool split_level(HistogramGrower *self, Growth *growth, uint32_t node_bound)
{
    uint32_t most = LESSER(node_bound, self->batch_capacity);
    growth->histograms = SCRATCH(self->device, &self->histograms[growth->depth % 2], Sum,
                                 most * growth->bins.slot_count);
    growth->candidates =
        SCRATCH(self->device, &self->candidates, Split, (size_t)most * growth->bins.column_count);
    bool done = growth->histograms && growth->candidates;
    for (growth->batch_first = 0; done && growth->batch_first < node_bound;
         growth->batch_first += most) {
        growth->batch_size = LESSER(node_bound - growth->batch_first, most);
        done = RUN_PASS(self->device, split_batch, growth, &self->room) &&
               (most == node_bound || workspace_finish(self->device)) &&
               monitor_running(workspace_monitor(self->device));
    }
    growth->parents = most == node_bound ? growth->histograms : NULL;
    return done;
}

static bool grow(Grower *grower, const Rules *rules, const GrownNode *root, GrownTree *tree)
{
    HistogramGrower *self = (HistogramGrower *)grower;
    Workspace *device = self->device;
    Growth growth = {*rules, self->binned.bins, self->soil.gradients,
                     EXTEND(device, &self->nodes, GrownNode, 0, 1),
                     .level_first = self->level_first};
    if (!growth.nodes ||
        !RUN_PASS(device, plant_root, &(Planting){*root, growth.nodes, self->level_first}, 2))
        return false;
    uint32_t level[2] = {0, 1}; /* no sooner than the level's first node and its end */
    for (; growth.depth < self->soil.max_depth; growth.depth++) {
        if (level[1] - level[0] > LESSER(self->batch_capacity, MOST_UNCOUNTED_NODES) &&
            !workspace_copy(device, level, self->level_first + growth.depth, sizeof level))
            return false;
        uint32_t node_bound = level[1] - level[0];
        if (node_bound == 0)
            break;
        growth.nodes =
            EXTEND(device, &self->nodes, GrownNode, level[1], level[1] + 2 * (size_t)node_bound);
        growth.is_last = growth.depth + 1 == self->soil.max_depth;
        growth.order = growth.next_order;
        growth.next_order = self->orders[growth.depth % 2];
        if (!growth.nodes || !split_level(self, &growth, node_bound) ||
            !RUN_PASS(device, move_rows, &growth, &self->room))
            return false;
        level[0] = level[1];
        level[1] += 2 * node_bound;
    }
    return workspace_copy(device, &tree->count, self->level_first + growth.depth + 1,
                          sizeof tree->count) &&
           (tree->nodes =
                SCRATCH(self->soil.assignment->host, &self->host_nodes, GrownNode, tree->count)) &&
           workspace_copy(device, tree->nodes, growth.nodes, tree->count * sizeof(GrownNode));
}

static void describe(const Grower *grower, const Split *split, Question *question)
{
    const HistogramGrower *self = (const HistogramGrower *)grower;
    uint32_t feature = question->feature = self->binned.columns[split->column].feature;
    uint32_t part = split->column - self->binned.first_column[feature];
    if (!field_is_categorical(table_field(self->soil.table, feature)->kind)) {
        uint32_t below = split->position ? part * COLUMN_CUTS + split->position : 0;
        question->threshold = cut_after(self->soil.cuts, feature, below);
        return;
    }
    uint32_t code = part * COLUMN_BINS;
    for (uint32_t bin = 1; bin <= COLUMN_BINS; bin++, code++)
        question->set[code / 32] |= (split->set[bin / 32] >> bin % 32 & 1) << code % 32;
}

Grower *histogram_grower(const Soil *soil, const BinnedMatrix *binned)
{
    Workspace *device = soil->assignment->device;
    HistogramGrower *self = ALLOCATE(soil->assignment->host, HistogramGrower, 1);
    if (!self)
        return NULL;
    *self = (HistogramGrower){{grow, describe}, *soil, device, .binned = *binned};
    const Bins *bins = &binned->bins;
    size_t rows = bins->rows;
    size_t level_bytes =
        LESSER(GREATER(rows * bins->column_count / 4, LEAST_LEVEL_BYTES), MOST_LEVEL_BYTES);
    size_t node_bytes = bins->slot_count * sizeof(Sum) + bins->column_count * sizeof(Split);
    self->batch_capacity = round_up(level_bytes / GREATER(node_bytes, 1) + 1, 2);
    self->level_first = ALLOCATE(device, uint32_t, soil->max_depth + 2);
    self->orders[0] = ALLOCATE(device, uint32_t, rows);
    self->orders[1] = ALLOCATE(device, uint32_t, rows);
    return monitor_running(workspace_monitor(device)) ? &self->grower : NULL;
}
