/* The steps of the histogram method that both devices share. grow_histograms.c explains it. */
#pragma once

#include "common/ordering.h"
#include "gbdt/binning/bin_steps.h"
#include "gbdt/boosting/category_split.h"

/* One batch of one level's nodes. How many there are is known only on the device. */
typedef struct HistogramLevel {
    Rules rules;
    Bins bins;
    Gradient *gradients;
    GrownNode *nodes;
    uint32_t *level_first; /* for each depth, its first node */
    uint32_t depth;
    bool is_last;
    uint32_t batch_first;  /* from the level's first node */
    uint32_t batch_size;   /* at most */
    const uint32_t *order; /* rows, by node; NULL at the root */
    uint32_t *next_order;
    Sum *histograms;    /* for the batch */
    const Sum *parents; /* for the whole level above, or NULL */
    Split *candidates;  /* for each node of the batch, and each column */
} HistogramLevel;

typedef struct NodeRange {
    uint32_t first;
    uint32_t end;
} NodeRange;

PORTABLE NodeRange batch_nodes(const HistogramLevel *level)
{
    uint32_t end = level->level_first[level->depth + 1];
    uint32_t first = LESSER(level->level_first[level->depth] + level->batch_first, end);
    NodeRange range = {first, LESSER(first + level->batch_size, end)};
    return range;
}

typedef struct RootSetup {
    GrownNode root;
    GrownNode *nodes;
    uint32_t *level_first;
} RootSetup;

PORTABLE void start_root(const RootSetup *setup, size_t depth)
{
    setup->level_first[depth] = depth > 0;
    if (depth == 0)
        setup->nodes[0] = setup->root;
}

PORTABLE uint32_t sibling_of(uint32_t node)
{
    return node % 2 ? node + 1 : node - 1;
}

/* The histogram of the child with more rows is its parent's less its sibling's. */
PORTABLE bool is_subtracted(const HistogramLevel *level, uint32_t number)
{
    if (!level->parents)
        return false;
    const GrownNode *parent = &level->nodes[level->nodes[number].parent];
    return (parent->front - parent->begin > parent->end - parent->front) ==
           (number == parent->left);
}

/* Gives a node its part of the order. Returns how many rows its histogram has to count. */
PORTABLE uint32_t place_node(const HistogramLevel *level, uint32_t number)
{
    GrownNode *node = &level->nodes[number];
    const GrownNode *parent = &level->nodes[node->parent];
    bool is_left = number == parent->left;
    node->begin = node->front = number == 0 ? 0 : is_left ? parent->begin : parent->front;
    node->end = node->back = number == 0 ? level->bins.rows : is_left ? parent->front : parent->end;
    return is_subtracted(level, number) ? 0 : node->end - node->begin;
}

PORTABLE const Sum *parent_histogram(const HistogramLevel *level, uint32_t number)
{
    return level->parents + (level->nodes[number].parent - level->level_first[level->depth - 1]) *
                                level->bins.slot_count;
}

/*
 * Whether the key was made for the category of this rank, whose thread then has the split's sums.
 */
PORTABLE bool proposed(uint64_t key, uint32_t count, uint32_t rank)
{
    return key_position(key) % count == rank;
}

PORTABLE Split category_split(const Rules *rules, const GrownNode *node, uint32_t count,
                              uint64_t key, Sum before, Sum own, Sum present)
{
    Sum set = key_position(key) == count
                  ? present
                  : set_sum(rules, count, key_variant(key), before, own, present);
    Split split = split_make(rules, node, sum_minus(node->sum, set), 0);
    split.gain = gain_beyond_chance(rules, count, split.gain);
    return split;
}

/* `place` is the node's within the batch. */
PORTABLE void propose_split(const HistogramLevel *level, uint32_t number, uint32_t place,
                            uint32_t column, Split split)
{
    split.column = column;
    level->candidates[(size_t)place * level->bins.column_count + column] = split;
    atomic_raise64(&level->nodes[number].best, split_key(&level->rules, split.gain, column));
}

PORTABLE void apply_best_split(const HistogramLevel *level, uint32_t number, uint32_t place,
                               uint32_t left)
{
    GrownNode *node = &level->nodes[number];
    node->split =
        level->candidates[(size_t)place * level->bins.column_count + ~(uint32_t)node->best];
    node_branch(&level->rules, level->nodes, number, left);
}

/* Which of a column's bins go right, as one table for numbers and categories alike. */
PORTABLE void fill_set(Split *split)
{
    for (uint32_t word = 0; word < SET_WORDS; word++) {
        uint32_t first_right = split->position + 1;
        split->set[word] = first_right <= 32 * word        ? ~0U
                           : first_right >= 32 * word + 32 ? 0
                                                           : ~0U << first_right % 32;
    }
    split->set[0] |= split->missing_right;
}
