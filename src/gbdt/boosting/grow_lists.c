/*
 * Grows trees by the exact greedy method, which tries every boundary between two values of a
 * feature. It follows Wen, He, Kotagiri, Lu and Shi, "Efficient Gradient Boosted Decision Tree
 * Training on GPUs" (2018).
 *
 * Each feature keeps a list of only its present values, called entries, which is sorted once. A
 * segment is one feature's entries in one node. Equal values in a segment are a run, and are stored
 * once where that saves time. Each level takes these steps:
 *
 * 1. Sum the gradients of each run, and take one prefix sum over all runs. The sum on the left of
 *    any boundary is then a difference of two of those.
 * 2. Score every boundary between runs, and give each node its best split.
 * 3. Partition the entries stably, so that the children's segments are still sorted. Runs are split
 *    without being expanded, and the entries of leaves are dropped.
 *
 * Every pass is over all the entries, runs or segments of a level, so the work is even however
 * large or small the nodes are. The sums are integers, so they do not depend on how that work is
 * divided.
 *
 * With bins in place of values, the same steps give the histogram method for sparse data.
 *
 * Derived features come last in the root's lists, and are sorted again whenever their levels
 * change. That would change the number of runs too, so lists that have any are not compressed.
 */
#include "gbdt/binning/order.h"
#include "gbdt/boosting/grower.h"

/* Below this many entries to a run, runs cost more time than they save. */
#define WORTHWHILE_RUN_LENGTH 16

/* Up to this many categories, comparing each with all is quicker than a sort's many passes. */
#define MOST_RANKED_BY_COUNTING 64

typedef struct ListScratch {
    Scratch rows;
    Scratch run_begin;
    Scratch run_rank;
    Scratch run_segment;
    Scratch segments;
} ListScratch;

typedef struct CategoryScratch {
    Scratch first;
    Scratch choices;
    Scratch segments;
    Scratch runs;
    Scratch ratios;
    Scratch order;
    Scratch before;
} CategoryScratch;

typedef struct ListGrower {
    Grower grower;
    GrowerSetup setup;
    Workspace *device;
    Lists root;
    uint32_t own_entries; /* of the root, before those of the derived features */
    uint32_t own_distinct;
    const double *distinct;
    uint32_t *node_of_row;
    uint8_t *side_of_row;
    ListScratch list_scratch[2];
    Scratch sums;
    Scratch slots[3];
    Scratch nodes;
    Scratch host_nodes;
    uint32_t most_categories; /* of any feature */
    uint32_t set_words;
    CategoryScratch category_scratch;
    Scratch sets;
    Scratch host_sets;
} ListGrower;

static bool list_categories(ListGrower *self, ListLevel *level, uint32_t *items)
{
    Workspace *device = self->device;
    CategoryScratch *scratch = &self->category_scratch;
    CategorySets *sets = &level->sets;
    size_t segments = level->lists.segment_count;
    sets->first = SCRATCH(device, &scratch->first, uint32_t, segments + 1);
    sets->choices = SCRATCH(device, &scratch->choices, SetChoice, segments);
    if (!sets->first || !sets->choices || !RUN_PASS(device, count_categories, level, segments) ||
        (segments > 0 && !workspace_accumulate(device, sets->first, segments + 1, items)))
        return false;
    sets->segments = SCRATCH(device, &scratch->segments, uint32_t, *items);
    sets->runs = SCRATCH(device, &scratch->runs, ListRange, *items);
    sets->ratios = SCRATCH(device, &scratch->ratios, double, *items);
    sets->order = SCRATCH(device, &scratch->order, uint32_t, *items);
    sets->before = SCRATCH(device, &scratch->before, Sum, *items + 1);
    return monitor_running(workspace_monitor(device)) &&
           RUN_PASS(device, list_category, level, *items);
}

static bool rank_categories(ListGrower *self, const ListLevel *level, uint32_t items)
{
    Workspace *device = self->device;
    const CategorySets *sets = &level->sets;
    if (self->most_categories <= MOST_RANKED_BY_COUNTING)
        return RUN_PASS(device, rank_by_counting, level, items);
    Ordering ordering = {sets->ratios, 1, sets->segments,
                         .group_count = level->lists.segment_count};
    bool done = order_items(device, &ordering, items) &&
                workspace_copy(device, sets->order, ordering.order, items * sizeof *sets->order);
    RELEASE(device, ordering.keys, ordering.order);
    return done;
}

static bool find_sets(ListGrower *self, ListLevel *level)
{
    Workspace *device = self->device;
    CategorySets *sets = &level->sets;
    size_t words = sets->words = self->set_words;
    size_t first = level->first_node * words;
    size_t end = level->end_node * words;
    uint32_t items = 0;
    if (!(sets->of_node = EXTEND(device, &self->sets, uint32_t, first, end)) ||
        !workspace_zero(device, sets->of_node + first, (end - first) * sizeof(uint32_t)) ||
        !list_categories(self, level, &items))
        return false;
    return items == 0 ||
           (rank_categories(self, level, items) && RUN_PASS(device, sum_category, level, items) &&
            workspace_accumulate_pairs(device, &sets->before->g, items + 1) &&
            RUN_PASS(device, score_category, level, items) &&
            RUN_PASS(device, add_to_set, level, items));
}

static bool download_sets(ListGrower *self, const ListLevel *level)
{
    size_t bytes = sizeof(uint32_t) * level->end_node * self->set_words;
    void *sets = workspace_scratch(self->setup.assignment->host, &self->host_sets, bytes);
    return sets && workspace_copy(self->device, sets, level->sets.of_node, bytes);
}

static bool find_splits(ListGrower *self, ListLevel *level)
{
    Workspace *device = self->device;
    const Lists *lists = &level->lists;
    size_t sums = (size_t)lists->run_count + 1;
    level->before = SCRATCH(device, &self->sums, Sum, sums);
    return level->before &&
           workspace_zero(device, level->before, (lists->run_begin ? sums : 1) * sizeof(Sum)) &&
           (lists->run_begin ? RUN_PASS(device, sum_runs, level, lists->entry_count)
                             : RUN_PASS(device, gather_gradients, level, lists->entry_count)) &&
           workspace_accumulate_pairs(device, &level->before->g, sums) &&
           RUN_PASS(device, score_runs, level, lists->run_count) &&
           (!self->most_categories || find_sets(self, level)) &&
           RUN_PASS(device, make_best_split, level, level->end_node - level->first_node);
}

/* The host gives the level its children, and the device sends the rows to them. */
static bool branch(ListGrower *self, ListLevel *level, GrownTree *tree)
{
    Workspace *device = self->device;
    size_t first = level->first_node;
    size_t most = level->end_node + 2 * (level->end_node - first);
    GrownNode *nodes = tree->nodes =
        EXTEND(self->setup.assignment->host, &self->host_nodes, GrownNode, first, most);
    if (!nodes || !workspace_copy(device, nodes + first, level->nodes + first,
                                  (level->end_node - first) * sizeof *nodes))
        return false;
    uint32_t diverted = 0;
    for (uint32_t number = first; number < level->end_node; number++) {
        if (nodes[number].best) {
            node_branch(&level->rules, nodes, number, tree->count);
            tree->count += 2;
        }
        nodes[number].work_end = diverted += nodes[number].end - nodes[number].begin;
    }
    if (has_too_many_leaves(&level->rules, tree->count) &&
        !close_hopeless_nodes(self->setup.assignment->host, &level->rules, *tree, level->end_node))
        return false;
    level->nodes = EXTEND(device, &self->nodes, GrownNode, first, tree->count);
    return level->nodes &&
           workspace_copy(device, level->nodes + first, nodes + first,
                          (tree->count - first) * sizeof *nodes) &&
           RUN_PASS(device, send_rows_by_default, level, self->setup.dataset->targets.rows) &&
           RUN_PASS(device, send_other_rows, level, diverted);
}

typedef bool (*Flagging)(Workspace *workspace, const ListLevel *level, size_t count);

static bool number_slots(ListGrower *self, ListLevel *level, Slots *slots, Scratch *scratch,
                         uint32_t items, Flagging flag, uint32_t *used)
{
    size_t words = slots->words = items / 32 + 1;
    if (!(slots->used = SCRATCH(self->device, scratch, uint32_t, 4 * words + 1)))
        return false;
    slots->before = slots->used + 2 * words;
    return flag(self->device, level, 32 * words) &&
           workspace_accumulate(self->device, slots->before, 2 * words + 1, used);
}

static bool partition(ListGrower *self, ListLevel *level)
{
    Workspace *device = self->device;
    const Lists *lists = &level->lists;
    Lists *next = &level->next;
    if (!number_slots(self, level, &level->entry_slots, &self->slots[0], lists->entry_count,
                      ON_DEVICE(device, flag_entries), &next->entry_count))
        return false;
    level->run_slots = level->entry_slots;
    next->run_count = next->entry_count;
    if ((lists->run_begin &&
         !number_slots(self, level, &level->run_slots, &self->slots[1], lists->run_count,
                       ON_DEVICE(device, flag_runs), &next->run_count)) ||
        !number_slots(self, level, &level->segment_slots, &self->slots[2], lists->segment_count,
                      ON_DEVICE(device, flag_segments), &next->segment_count))
        return false;
    ListScratch *scratch = &self->list_scratch[level->depth % 2];
    next->rows = SCRATCH(device, &scratch->rows, uint32_t, self->root.entry_count);
    next->run_begin = lists->run_begin
                          ? SCRATCH(device, &scratch->run_begin, uint32_t, next->run_count + 1)
                          : NULL;
    next->run_rank = SCRATCH(device, &scratch->run_rank, uint32_t, next->run_count);
    next->run_segment = SCRATCH(device, &scratch->run_segment, uint32_t, next->run_count);
    next->segments = SCRATCH(device, &scratch->segments, Segment, next->segment_count + 1);
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, move_entries, level, lists->entry_count) ||
        (lists->run_begin && !RUN_PASS(device, move_runs, level, lists->run_count)) ||
        !RUN_PASS(device, move_segments, level, lists->segment_count))
        return false;
    level->lists = *next;
    return true;
}

static bool grow(Grower *grower, const Rules *rules, Gradient *gradients, const GrownNode *root,
                 GrownTree *tree)
{
    ListGrower *self = (ListGrower *)grower;
    Workspace *device = self->device;
    size_t rows = self->setup.dataset->targets.rows;
    ListLevel level = {.rules = *rules,
                       .end_node = tree->count = 1,
                       .nodes = EXTEND(device, &self->nodes, GrownNode, 0, 1),
                       .gradients = gradients,
                       .distinct = self->distinct,
                       .node_of_row = self->node_of_row,
                       .side_of_row = self->side_of_row,
                       .lists = self->root};
    if (!level.nodes || !workspace_copy(device, level.nodes, root, sizeof *root) ||
        !workspace_zero(device, level.node_of_row, rows * sizeof(uint32_t)))
        return false;
    for (;; level.depth++) {
        if (!find_splits(self, &level) || !branch(self, &level, tree))
            return false;
        if (tree->count == level.end_node || level.depth + 1 == rules->max_depth)
            return RUN_PASS(device, record_leaf, &level, rows) && download_sets(self, &level);
        if (!partition(self, &level))
            return false;
        level.first_node = level.end_node;
        level.end_node = tree->count;
    }
}

static void describe(const Grower *grower, const Split *split, SplitCondition *condition)
{
    const ListGrower *self = (const ListGrower *)grower;
    const GrowerSetup *setup = &self->setup;
    condition->feature = split->column;
    double below = split->between.below;
    if (split->column >= setup->features->own_count) {
        condition->threshold = level_threshold((uint32_t)below + 1);
    } else if (setup->features->info[split->column].is_category) {
        const uint32_t *sets = self->host_sets.memory;
        memcpy(condition->set, sets + (size_t)split->position * self->set_words,
               self->set_words * sizeof *sets);
    } else {
        condition->threshold = isnan(below) ? BELOW_EVERYTHING
                               : setup->cuts
                                   ? cut_after(setup->cuts, split->column, (uint32_t)below + 1)
                                   : threshold_between(below, split->between.above);
    }
}

static LevelListing level_listing(const ListGrower *self, const uint8_t *levels)
{
    return (LevelListing){levels,
                          self->setup.dataset->targets.rows,
                          self->setup.features->own_count,
                          self->own_entries,
                          self->own_distinct,
                          .lists = self->root};
}

static bool set_levels(Grower *grower, const uint8_t *levels)
{
    ListGrower *self = (ListGrower *)grower;
    Workspace *device = self->device;
    const Features *features = self->setup.features;
    size_t count = self->root.entry_count - self->own_entries;
    LevelListing listing = level_listing(self, levels);
    listing.keys = ALLOCATE(device, uint64_t, count);
    bool done = listing.keys && RUN_PASS(device, key_by_level, &listing, count) &&
                workspace_sort_pairs(device, listing.keys, self->root.rows + self->own_entries,
                                     count, 8 + bit_length(derived_count(features))) &&
                RUN_PASS(device, list_level, &listing, count);
    RELEASE(device, listing.keys);
    return done;
}

/* Takes a larger copy of an array on the device. */
static uint32_t *widened(Workspace *device, const uint32_t *items, size_t count, size_t new_count)
{
    uint32_t *copy = ALLOCATE(device, uint32_t, new_count);
    return copy && workspace_copy(device, copy, items, count * sizeof *items) ? copy : NULL;
}

static Grower *with_rows(ListGrower *self)
{
    size_t rows = self->setup.dataset->targets.rows;
    self->node_of_row = ALLOCATE(self->device, uint32_t, rows);
    self->side_of_row = ALLOCATE(self->device, uint8_t, rows);
    return monitor_running(workspace_monitor(self->device)) ? &self->grower : NULL;
}

static Grower *fork_grower(const Grower *grower)
{
    const ListGrower *old = (const ListGrower *)grower;
    ListGrower *self =
        CREATE(old->setup.assignment->host, ListGrower, old->grower, old->setup, old->device,
               old->root, old->own_entries, old->own_distinct, old->distinct,
               .most_categories = old->most_categories, .set_words = old->set_words);
    if (!self)
        return NULL;
    Lists *root = &self->root;
    if (root->entry_count > self->own_entries) {
        root->rows = widened(self->device, root->rows, self->own_entries, root->entry_count);
        root->run_rank =
            widened(self->device, root->run_rank, self->own_entries, root->entry_count);
    }
    return with_rows(self);
}

/* Makes room for the derived features, each of which has an entry for every row. */
static bool append_derived(ListGrower *self, double *distinct)
{
    const Features *features = self->setup.features;
    uint32_t rows = self->setup.dataset->targets.rows;
    Lists *root = &self->root;
    root->run_count = root->entry_count += derived_count(features) * rows;
    root->segment_count = features->count;
    uint32_t *own_rows = root->rows;
    root->rows = widened(self->device, own_rows, self->own_entries, root->entry_count);
    RELEASE(self->device, own_rows);
    double levels[MAX_LEVELS];
    for (int level = 0; level < MAX_LEVELS; level++)
        levels[level] = level;
    LevelListing listing = level_listing(self, NULL);
    return root->rows &&
           workspace_copy(self->device, distinct + self->own_distinct, levels, sizeof levels) &&
           RUN_PASS(self->device, list_derived, &listing,
                    root->entry_count - self->own_entries + 1);
}

static bool encode_root(ListGrower *self, Encoding *encoding, Compression compression)
{
    Workspace *device = self->device;
    uint32_t features = self->setup.features->own_count;
    uint32_t derived = derived_count(self->setup.features);
    uint32_t entries = encoding->sorted.count;
    uint32_t distinct = 0;
    encoding->distinct_through = ALLOCATE(device, uint32_t, entries);
    if (!encoding->distinct_through ||
        (self->setup.cuts && !RUN_PASS(device, bin_entry, encoding, entries)) ||
        !RUN_PASS(device, flag_distinct, encoding, entries) ||
        (entries > 0 &&
         !workspace_accumulate(device, encoding->distinct_through, entries, &distinct)))
        return false;
    compression = derived ? COMPRESS_NEVER : compression;
    bool compresses = compression == COMPRESS_ALWAYS ||
                      (compression == COMPRESS_AUTO && entries / WORTHWHILE_RUN_LENGTH >= distinct);
    uint32_t runs = compresses ? distinct : entries;
    assignment_set_detail(self->setup.assignment, "runs", runs);
    self->own_entries = entries;
    self->own_distinct = distinct;
    size_t all_runs = runs + (size_t)derived * self->setup.dataset->targets.rows;
    self->distinct = encoding->distinct = ALLOCATE(device, double, distinct + MAX_LEVELS);
    self->root = encoding->lists = (Lists){entries,
                                           runs,
                                           features,
                                           encoding->sorted.rows,
                                           compresses ? ALLOCATE(device, uint32_t, runs + 1) : NULL,
                                           ALLOCATE(device, uint32_t, all_runs),
                                           ALLOCATE(device, uint32_t, all_runs),
                                           ALLOCATE(device, Segment, features + derived + 1)};
    return monitor_running(workspace_monitor(device)) &&
           RUN_PASS(device, encode_entry, encoding, entries) &&
           RUN_PASS(device, encode_feature, encoding, features + 1) &&
           (derived == 0 || append_derived(self, encoding->distinct));
}

Grower *list_grower(const GrowerSetup *setup, Compression compression)
{
    Workspace *device = setup->assignment->device;
    const Dataset *dataset = setup->dataset;
    ListGrower *self = CREATE(setup->assignment->host, ListGrower,
                              {grow, describe, set_levels, fork_grower}, *setup, .device = device);
    if (!self)
        return NULL;
    Encoding encoding = {.bounds = setup->cuts ? setup->cuts->on_device : (Bounds){0},
                         .feature_info = setup->features->on_device};
    if (!sort_values(dataset->input, &dataset->values, setup->features->own_count, 1,
                     &encoding.sorted) ||
        !encode_root(self, &encoding, compression))
        return NULL;
    RELEASE(device, encoding.sorted.first, encoding.sorted.values, encoding.sorted.features,
            encoding.distinct_through);
    for (uint32_t feature = 0; feature < setup->features->own_count; feature++)
        self->most_categories =
            GREATER(self->most_categories, setup->features->info[feature].category_count);
    self->set_words = divide_up(self->most_categories, 32);
    return with_rows(self);
}
