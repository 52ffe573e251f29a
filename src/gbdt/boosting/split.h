/*
 * What a split gains, and how a node branches. Both growers use this, on both devices.
 *
 * If a node's rows have gradients that sum to G and Hessians that sum to H, the best weight for it
 * as a leaf is -G / (H + lambda), and its score is G^2 / (H + lambda). L1 regularization first
 * moves G towards 0 by alpha. The gain of a split is the scores of the children less that of the
 * node. Rows with a missing value are tried on both sides, and go where they gain more. Monotone
 * constraints and max_delta_step put bounds on a node's weight, which its children inherit.
 *
 * Candidates are compared by a 64-bit key: the gain as a float32 in the high half, and a
 * tie-breaker in the low half. An atomic maximum of keys then finds the same best split in whatever
 * order they are tried.
 *
 * Features are sampled for each tree, level and node, as by XGBoost's colsample options. A feature
 * is kept if a pseudorandom permutation puts it among the first so many. Any thread can work that
 * out for any feature, so no lists are stored.
 */
#pragma once

#include <math.h>

#include "common/ordering.h"
#include "common/random.h"
#include "gbdt/binning/value_steps.h"
#include "gbdt/parameters.h"

#define SET_WORDS 8

/*
 * A row's gradient and Hessian, first as float32 and then in fixed point. Once the row has reached
 * a leaf, the leaf's number takes the gradient's place. Quantiles still need the Hessian.
 */
typedef union __attribute__((aligned(8))) Gradient {
    struct {
        float g;
        float h;
    } real;
    struct {
        int32_t g;
        int32_t h;
    } fixed;
    uint32_t leaf;
} Gradient;

/* Neighbouring rows, or runs of them, in a list. */
typedef struct ListRange {
    uint32_t begin;
    uint32_t end;
} ListRange;

/*
 * The sums of some rows' gradients and Hessians, in fixed point. Every row that has any effect has
 * a positive Hessian, so h is 0 only if there are no such rows.
 */
typedef struct __attribute__((aligned(16))) Sum {
    int64_t g;
    int64_t h;
} Sum;

PORTABLE Sum sum_plus(Sum a, Sum b)
{
    Sum sum = {a.g + b.g, a.h + b.h};
    return sum;
}

PORTABLE Sum sum_minus(Sum a, Sum b)
{
    Sum difference = {a.g - b.g, a.h - b.h};
    return difference;
}

PORTABLE Sum sum_of(Gradient gradient)
{
    Sum sum = {gradient.fixed.g, gradient.fixed.h};
    return sum;
}

/* The parameters that decide the splits of one tree. */
typedef struct Rules {
    double g_unit;
    double h_unit;
    double key_scale; /* brings gains into the range of a float */
    double lambda;
    double alpha;
    double least_gain;
    double category_cost; /* see gain_beyond_chance */
    int64_t least_h;
    uint32_t least_rows; /* these three are explained at has_enough_rows */
    uint32_t count_mask;
    int64_t ample_h;
    uint32_t max_depth;
    uint32_t max_leaves; /* 0 for no limit */
    bool grows_by_depth;
    bool is_bounded; /* by monotone constraints or max_delta_step */
    const FeatureInfo *feature_info;
    uint32_t feature_count; /* without the derived ones */
    uint32_t sampled[SAMPLING_STAGES];
    uint64_t seed;
    uint32_t max_cat_to_onehot;
    uint32_t max_cat_threshold;
} Rules;

typedef struct Split {
    Sum left;
    double gain;
    uint32_t column;   /* of the bins; in sorted lists, the feature */
    uint32_t position; /* bins above this one go right; in sorted lists, the node */
    int8_t direction;
    bool missing_right;
    union {
        uint32_t set[SET_WORDS]; /* of categories: a bit for each bin that goes right */
        struct {
            double below; /* NaN if all present numbers go right */
            double above;
        } between;
    };
} Split;

typedef struct GrownNode {
    Sum sum;
    double lower; /* bounds on its weight */
    double upper;
    double score;
    uint64_t best; /* the key of its best split so far, or 0 */
    uint32_t parent;
    uint32_t left;  /* 0 in a leaf */
    uint32_t begin; /* its rows; in sorted lists, the entries not on the missing side */
    uint32_t end;
    uint32_t front; /* while its rows are moved, where the next ones go, left and right */
    uint32_t back;
    uint32_t work_end; /* a prefix sum, over the level's nodes, of a pass's items */
    bool is_chosen;    /* its split is among those that max_leaves allows */
    Split split;
} GrownNode;

/* Copies only what scoring needs, because other threads are writing to the node's `best`. */
PORTABLE GrownNode node_to_score(const GrownNode *shared)
{
    GrownNode node;
    node.sum = shared->sum;
    node.lower = shared->lower;
    node.upper = shared->upper;
    node.score = shared->score;
    return node;
}

/* The first of these nodes whose work ends after the item. */
PORTABLE uint32_t node_with_item(const GrownNode *nodes, uint32_t low, uint32_t high, size_t item)
{
    BISECT(low, high, middle, nodes[middle].work_end <= item);
    return low;
}

PORTABLE double thresholded_gradient(const Rules *rules, Sum sum)
{
    double g = (double)sum.g * rules->g_unit;
    return rules->alpha == 0 ? g : copysign(GREATER(fabs(g) - rules->alpha, 0.0), g);
}

PORTABLE double regularized_hessian(const Rules *rules, Sum sum)
{
    return (double)sum.h * rules->h_unit + rules->lambda;
}

PORTABLE double leaf_weight(const Rules *rules, const GrownNode *bounds, Sum sum)
{
    double weight =
        sum.h > 0 ? -thresholded_gradient(rules, sum) / regularized_hessian(rules, sum) : 0;
    return LESSER(GREATER(weight, bounds->lower), bounds->upper) + 0.0;
}

/* Twice the fall in the loss, if these rows take this weight. */
PORTABLE double score_at(const Rules *rules, Sum sum, double weight)
{
    return -(2 * ((double)sum.g * rules->g_unit) * weight +
             regularized_hessian(rules, sum) * weight * weight + 2 * rules->alpha * fabs(weight));
}

PORTABLE GrownNode node_make(const Rules *rules, Sum sum, double lower, double upper,
                             uint32_t parent)
{
    GrownNode node;
    memset(&node, 0, sizeof node);
    node.sum = sum;
    node.lower = lower;
    node.upper = upper;
    node.parent = parent;
    node.score = score_at(rules, sum, leaf_weight(rules, &node, sum));
    return node;
}

/*
 * Sums hold no count of rows, which would make every histogram half as large again. For
 * min_data_in_leaf, each row's Hessian is instead rounded so that its bits under count_mask are 1.
 * Those bits of a sum are then its count, unless that has overflowed, and so never exceed the
 * count. A sum of ample_h, which is least_rows times the largest Hessian, has enough rows in any
 * case.
 */
PORTABLE bool has_enough_rows(const Rules *rules, Sum sum)
{
    return sum.h >= rules->least_h &&
           (sum.h >= rules->ample_h || (sum.h & rules->count_mask) >= rules->least_rows);
}

/* 0 if the split is not allowed, or gains too little. */
PORTABLE double split_gain(const Rules *rules, const GrownNode *node, Sum left, int direction)
{
    Sum right = sum_minus(node->sum, left);
    if (!has_enough_rows(rules, left) || !has_enough_rows(rules, right))
        return 0;
    double score;
    if (rules->is_bounded) {
        double left_weight = leaf_weight(rules, node, left);
        double right_weight = leaf_weight(rules, node, right);
        if (direction * (right_weight - left_weight) < 0)
            return 0;
        score = score_at(rules, left, left_weight) + score_at(rules, right, right_weight);
    } else {
        double a = thresholded_gradient(rules, left);
        double b = thresholded_gradient(rules, right);
        double a_hessian = regularized_hessian(rules, left);
        double b_hessian = regularized_hessian(rules, right);
        score = (a * a * b_hessian + b * b * a_hessian) / (a_hessian * b_hessian);
    }
    double gain = score - node->score;
    const double rounding_noise = 1e-12;
    return gain >= rules->least_gain && gain > rounding_noise * fabs(node->score) ? gain : 0;
}

/* The greatest key has the greatest gain, as a float32, and then the least tie-breaker. */
PORTABLE uint64_t split_key(const Rules *rules, double gain, uint32_t tie_breaker)
{
    return gain > 0 ? (uint64_t)bits_of_float((float)(gain * rules->key_scale)) << 32 | ~tie_breaker
                    : 0;
}

/* Within one feature, the tie-breaker is the split's position and one bit for its variant. */
PORTABLE uint32_t key_position(uint64_t key)
{
    return (~(uint32_t)key & INT32_MAX) >> 1;
}

PORTABLE bool key_variant(uint64_t key)
{
    return ~key & 1;
}

/*
 * Scores a boundary between a feature's values, with the rows `before` it on the left. The key's
 * variant is whether missing values go right: if there are none, they go with the heavier side.
 */
PORTABLE uint64_t boundary_key(const Rules *rules, const GrownNode *node, Sum before, Sum present,
                               int direction, uint32_t position)
{
    if (before.h == present.h)
        return 0;
    if (present.h == node->sum.h)
        return split_key(rules, split_gain(rules, node, before, direction),
                         position << 1 | (2 * before.h < present.h));
    Sum with_missing = sum_plus(before, sum_minus(node->sum, present));
    uint64_t left = split_key(
        rules, split_gain(rules, node, with_missing, before.h ? direction : 0), position << 1);
    uint64_t right =
        split_key(rules, split_gain(rules, node, before, direction), position << 1 | 1);
    return GREATER(left, right);
}

PORTABLE Split split_make(const Rules *rules, const GrownNode *node, Sum left, int direction)
{
    Split split;
    memset(&split, 0, sizeof split);
    split.left = left;
    split.direction = (int8_t)direction;
    split.gain = split_gain(rules, node, left, direction);
    return split;
}

PORTABLE Split boundary_split(const Rules *rules, const GrownNode *node, Sum before, Sum present,
                              int direction, uint64_t key)
{
    Sum left = key_variant(key) ? before : sum_plus(before, sum_minus(node->sum, present));
    Split split = split_make(rules, node, left, before.h ? direction : 0);
    split.missing_right = key_variant(key);
    split.position = key_position(key);
    return split;
}

/* Gives the node, which has its split, the children `left` and `left + 1`. */
PORTABLE void node_branch(const Rules *rules, GrownNode *nodes, uint32_t number, uint32_t left)
{
    GrownNode *node = &nodes[number];
    Sum sums[2] = {node->split.left, sum_minus(node->sum, node->split.left)};
    double middle = (leaf_weight(rules, node, sums[0]) + leaf_weight(rules, node, sums[1])) / 2;
    for (int side = 0; side < 2; side++) {
        int sign = side ? node->split.direction : -node->split.direction;
        nodes[left + side] = node_make(rules, sums[side], sign > 0 ? middle : node->lower,
                                       sign < 0 ? middle : node->upper, number);
    }
    node->left = left;
}

/*
 * A number's place in a pseudorandom permutation of those below `count`. It applies a Feistel
 * network until the result is in range, which is known as cycle walking.
 */
PORTABLE uint32_t permuted_index(uint64_t seed, uint32_t number, uint32_t count)
{
    int half = 2;
    while ((uint64_t)1 << 2 * half < count)
        half++;
    uint32_t mask = (1U << half) - 1;
    do {
        for (uint64_t turn = 0; turn < 6; turn++) {
            uint32_t low = number & mask;
            number = low << half | ((number >> half ^ random_bits(seed, turn << 32 | low)) & mask);
        }
    } while (number >= count);
    return number;
}

/*
 * Each stage keeps an exact number of the features that the one before it kept. A derived feature
 * is kept with its source.
 */
PORTABLE bool feature_is_sampled(const Rules *rules, uint32_t feature, uint32_t depth,
                                 uint32_t node)
{
    const uint64_t draws[SAMPLING_STAGES] = {0, depth, node};
    uint32_t count = rules->feature_count;
    if (feature >= count)
        feature = rules->feature_info[feature].source;
    for (int stage = 0; stage < SAMPLING_STAGES; count = rules->sampled[stage++]) {
        if (rules->sampled[stage] == count)
            continue;
        feature = permuted_index(random_bits(rules->seed, draws[stage] * SAMPLING_STAGES + stage),
                                 feature, count);
        if (feature >= rules->sampled[stage])
            return false;
    }
    return true;
}
