/* Histograms, their best splits, and moving rows, on the CPU. */
#include <stdlib.h>

#include "engine/cpu.h"
#include "gbdt/ops.h"

#define LEAST_SHARE_ROWS 2048
#define ROWS_BETWEEN_CHECKS 262144
#define ROWS_AHEAD 12
#define COLUMNS_A_SEARCH 4
#define TILE_ROWS 4096

typedef int64_t SumVector __attribute__((vector_size(16), may_alias));

/*
 * The rows to count are dealt out in equal shares. A share that begins within a node counts those
 * rows in a spare histogram, so no two threads write to one place.
 */
typedef struct Counting {
    const Growth *growth;
    Monitor *monitor;
    NodeRange batch;
    size_t total;
    size_t share_rows;
    size_t share_count;
    Sum *spares; /* for each share but the first */
} Counting;

static Sum *histogram_of(const Counting *counting, uint32_t number)
{
    const Growth *growth = counting->growth;
    return growth->histograms + (number - counting->batch.first) * growth->bins.slot_count;
}

static VECTORIZED void count_rows(const Growth *growth, Range columns, Range places, Sum *histogram)
{
    SumVector *slots[COLUMNS_A_BLOCK];
    size_t count = columns.end - columns.begin;
    for (size_t i = 0; i < count; i++)
        slots[i] = (SumVector *)histogram + growth->bins.columns[columns.begin + i].first_slot;
    const uint32_t *order = growth->order;
    const Gradient *gradients = growth->gradients;
    const uint8_t *by_row = growth->bins.by_row + columns.begin;
    size_t row_bytes = growth->bins.row_bytes;
    for (size_t place = places.begin; place < places.end; place++) {
        size_t ahead = LESSER(place + ROWS_AHEAD, places.end - 1);
        ahead = order ? order[ahead] : ahead;
        __builtin_prefetch(by_row + ahead * row_bytes);
        __builtin_prefetch(gradients + ahead);
        size_t row = order ? order[place] : place;
        SumVector gradient = {gradients[row].fixed.g, gradients[row].fixed.h};
        if (gradient[1] == 0)
            continue;
        const uint8_t *bins = by_row + row * row_bytes;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            slots[i][bins[i]] += gradient;
    }
}

static void count_share(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Counting *counting = context;
    const Growth *growth = counting->growth;
    size_t share = task % counting->share_count;
    Range columns =
        task_range(task / counting->share_count, COLUMNS_A_BLOCK, growth->bins.column_count);
    const BinColumn *last = &growth->bins.columns[columns.end - 1];
    Range slots = {growth->bins.columns[columns.begin].first_slot,
                   last->first_slot + last->bin_count + 1};
    Range items = task_range(share, counting->share_rows, counting->total);
    uint32_t number =
        node_with_item(growth->nodes, counting->batch.first, counting->batch.end, items.begin);
    for (; items.begin < items.end; number++) {
        const GrownNode *node = &growth->nodes[number];
        size_t count = LESSER(node->work_end, items.end) - items.begin;
        size_t begin = node->end - (node->work_end - items.begin);
        if (count == 0)
            continue;
        Sum *histogram = begin == node->begin
                             ? histogram_of(counting, number)
                             : counting->spares + (share - 1) * growth->bins.slot_count;
        memset(histogram + slots.begin, 0, (slots.end - slots.begin) * sizeof(Sum));
        for (size_t done = 0; done < count && (done == 0 || monitor_running(counting->monitor));
             done += ROWS_BETWEEN_CHECKS)
            count_rows(growth, columns,
                       (Range){begin + done, begin + LESSER(done + ROWS_BETWEEN_CHECKS, count)},
                       histogram);
        items.begin += count;
    }
}

static void add_spares(const Counting *counting, uint32_t number, const BinColumn *column)
{
    const GrownNode *node = &counting->growth->nodes[number];
    Sum *own = histogram_of(counting, number) + column->first_slot;
    size_t first_item = node->work_end - (node->end - node->begin);
    for (size_t share = first_item / counting->share_rows + 1;
         share * counting->share_rows < node->work_end; share++) {
        const Sum *spare =
            counting->spares + (share - 1) * counting->growth->bins.slot_count + column->first_slot;
        for (uint32_t bin = 0; bin <= column->bin_count; bin++)
            own[bin] = sum_plus(own[bin], spare[bin]);
    }
}

PORTABLE bool search_numbers(const Rules *rules, const GrownNode *node, const Sum *slots,
                             uint32_t bin_count, int direction, Split *split)
{
    Sum present = sum_minus(node->sum, slots[0]);
    Sum before = {0, 0};
    Sum best_before = before;
    uint64_t best = boundary_key(rules, node, before, present, direction, 0);
    for (uint32_t bin = 1; bin < bin_count; bin++) {
        if (slots[bin].h == 0)
            continue;
        before = sum_plus(before, slots[bin]);
        uint64_t key = boundary_key(rules, node, before, present, direction, bin);
        if (key > best) {
            best = key;
            best_before = before;
        }
    }
    if (best) {
        *split = boundary_split(rules, node, best_before, present, direction, best);
        fill_set(split);
    }
    return best != 0;
}

typedef struct Ranked {
    double pull;
    uint32_t bin;
} Ranked;

static int by_pull(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    return a->pull != b->pull ? (a->pull < b->pull ? -1 : 1) : (int)a->bin - (int)b->bin;
}

static bool search_categories(const Rules *rules, const GrownNode *node, const Sum *slots,
                              uint32_t bin_count, Split *split)
{
    Ranked ranked[COLUMN_BINS];
    uint32_t count = 0;
    for (uint32_t bin = 1; bin <= bin_count; bin++)
        if (slots[bin].h > 0)
            ranked[count++] = (Ranked){category_pull(rules, slots[bin]), bin};
    qsort(ranked, count, sizeof *ranked, by_pull);
    Sum present = sum_minus(node->sum, slots[0]);
    Sum before = {0, 0};
    uint64_t best = 0;
    for (uint32_t rank = 0; rank < count; rank++) {
        Sum own = slots[ranked[rank].bin];
        uint64_t key = ranked_category_key(rules, node, count, rank, before, own, present);
        if (key > best) {
            best = key;
            *split = category_split(rules, node, count, key, before, own, present);
        }
        before = sum_plus(before, own);
    }
    for (uint32_t rank = 0; best && rank < count; rank++)
        split->set[ranked[rank].bin / 32] |= (uint32_t)is_in_set(rules, count, best, rank)
                                             << ranked[rank].bin % 32;
    return best != 0;
}

static VECTORIZED void search_column(const Counting *counting, uint32_t number, uint32_t column)
{
    const Growth *growth = counting->growth;
    const Rules rules = growth->rules;
    const BinColumn *bins = &growth->bins.columns[column];
    const GrownNode *shared = &growth->nodes[number];
    const GrownNode node = {shared->sum, shared->lower, shared->upper, .score = shared->score};
    if (!feature_is_sampled(&rules, bins->feature, growth->depth, number))
        return;
    const Sum *slots = histogram_of(counting, number) + bins->first_slot;
    Trait trait = rules.traits[bins->feature];
    Split split;
    if (trait.is_category
            ? search_categories(&rules, &node, slots, bins->bin_count, &split)
            : search_numbers(&rules, &node, slots, bins->bin_count, trait.direction, &split))
        propose(growth, number, number - counting->batch.first, column, split);
}

/* A task is a few columns of two siblings, or of the root. */
static void search_siblings(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Counting *counting = context;
    const Growth *growth = counting->growth;
    size_t parts = divide_up(growth->bins.column_count, COLUMNS_A_SEARCH);
    Range columns = task_range(task % parts, COLUMNS_A_SEARCH, growth->bins.column_count);
    uint32_t counted = counting->batch.first + 2 * (task / parts);
    counted += is_subtracted(growth, counted);
    for (size_t column = columns.begin; column < columns.end; column++) {
        const BinColumn *bins = &growth->bins.columns[column];
        add_spares(counting, counted, bins);
        search_column(counting, counted, column);
        if (counted == 0)
            continue;
        uint32_t sibling = sibling_of(counted);
        if (growth->parents) {
            const Sum *parent = parent_histogram(growth, sibling) + bins->first_slot;
            const Sum *other = histogram_of(counting, counted) + bins->first_slot;
            Sum *own = histogram_of(counting, sibling) + bins->first_slot;
            for (uint32_t bin = 0; bin <= bins->bin_count; bin++)
                own[bin] = sum_minus(parent[bin], other[bin]);
        } else {
            add_spares(counting, sibling, bins);
        }
        search_column(counting, sibling, column);
    }
}

bool cpu_split_batch(Workspace *workspace, const Growth *growth, Scratch *scratch)
{
    Counting counting = {growth, workspace_monitor(workspace), .batch = batch_nodes(growth)};
    NodeRange batch = counting.batch;
    for (uint32_t number = batch.first; number < batch.end; number++)
        growth->nodes[number].work_end = counting.total += place_node(growth, number);

    size_t blocks = divide_up(growth->bins.column_count, COLUMNS_A_BLOCK);
    size_t shares = threads_limit() == 1 ? 1 : divide_up(2 * threads_limit(), blocks);
    counting.share_rows = GREATER(divide_up(counting.total, shares), LEAST_SHARE_ROWS);
    counting.share_count = GREATER(divide_up(counting.total, counting.share_rows), 1);
    counting.spares =
        SCRATCH(workspace, scratch, Sum, (counting.share_count - 1) * growth->bins.slot_count);
    size_t searches = divide_up(batch.end - batch.first, 2) *
                      divide_up(growth->bins.column_count, COLUMNS_A_SEARCH);
    if (!counting.spares ||
        !parallel_for(counting.monitor, counting.share_count * blocks, count_share, &counting) ||
        !parallel_for(counting.monitor, searches, search_siblings, &counting))
        return false;

    uint32_t *next_child = &growth->level_first[growth->depth + 2];
    if (growth->batch_first == 0)
        *next_child = next_child[-1];
    for (uint32_t number = batch.first; number < batch.end; number++)
        if (growth->nodes[number].best) {
            adopt_candidate(growth, number, number - batch.first, *next_child);
            *next_child += 2;
        }
    return true;
}

PORTABLE uint32_t goes_right(const Split *split, ColumnBytes bins, uint32_t row)
{
    uint8_t bin = bins.first[row * bins.stride];
    return split->set[bin / 32] >> bin % 32 & 1;
}

/* Tiles of one node may land in any order, since integer sums do not depend on it. */
static void move_rows_of(const Growth *growth, uint32_t number, Range places)
{
    GrownNode *node = &growth->nodes[number];
    const uint32_t *order = growth->order;
    const Split split = node->split;
    const ColumnBytes bins = column_bytes(&growth->bins, split.column);
    uint32_t left = node->left;
    if (!left || growth->is_last) {
        for (size_t place = places.begin; place < places.end; place++) {
            uint32_t row = order ? order[place] : place;
            growth->gradients[row].leaf = left ? left + goes_right(&split, bins, row) : number;
        }
        return;
    }
    uint32_t lefts[TILE_ROWS];
    uint32_t rights[TILE_ROWS];
    uint32_t right_count = 0;
    uint32_t left_count = 0;
    for (size_t place = places.begin; place < places.end; place++) {
        uint32_t row = order ? order[place] : place;
        uint32_t right = goes_right(&split, bins, row);
        lefts[left_count] = rights[right_count] = row;
        right_count += right;
        left_count += !right;
    }
    memcpy(growth->next_order + atomic_add32(&node->front, left_count), lefts,
           left_count * sizeof *lefts);
    memcpy(growth->next_order + atomic_add32(&node->back, -right_count) - right_count, rights,
           right_count * sizeof *rights);
}

static void move_tile(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Growth *growth = context;
    Range tile = task_range(task, TILE_ROWS, growth->bins.rows);
    uint32_t end = growth->level_first[growth->depth + 1];
    for (uint32_t number = node_at_place(growth, tile.begin);
         number < end && growth->nodes[number].begin < tile.end; number++) {
        const GrownNode *node = &growth->nodes[number];
        move_rows_of(growth, number,
                     (Range){GREATER(node->begin, tile.begin), LESSER(node->end, tile.end)});
    }
}

bool cpu_move_rows(Workspace *workspace, const Growth *growth)
{
    return parallel_for(workspace_monitor(workspace), divide_up(growth->bins.rows, TILE_ROWS),
                        move_tile, growth);
}
