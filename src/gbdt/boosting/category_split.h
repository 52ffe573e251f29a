/*
 * Splits on a categorical feature, which send a set of categories right and the others left.
 *
 * There are exponentially many sets. But if the categories are sorted by the ratio of their
 * gradient to their Hessian, only the sets at either end of that order need be tried (Fisher, "On
 * Grouping for Maximum Homogeneity", 1958). LightGBM and XGBoost do the same.
 *
 * Missing values always go left, so both the prefixes and the suffixes are tried, up to
 * max_cat_threshold categories each. A node with fewer than max_cat_to_onehot categories instead
 * tries each one against the rest. In both cases, all categories against the missing values is a
 * candidate too. Equal ratios are ordered by the category's code, so the result is repeatable.
 */
#pragma once

#include "gbdt/boosting/split.h"

/*
 * Sorting the categories lets a set gain something even from pure noise, about as much for each
 * category. Of many categories, only what a split gains beyond that competes with other splits.
 */
PORTABLE double gain_beyond_chance(const Rules *rules, uint32_t count, double gain)
{
    return gain - rules->category_cost * (GREATER(count, FEW_CATEGORIES) - FEW_CATEGORIES);
}

/* A set of categories goes right, and missing ones left. Of equals, the lighter set wins. */
PORTABLE uint64_t category_key(const Rules *rules, const GrownNode *node, uint32_t count, Sum set,
                               uint32_t position, bool variant)
{
    double gain = split_gain(rules, node, sum_minus(node->sum, set), 0);
    return split_key(rules, gain_beyond_chance(rules, count, gain),
                     (uint32_t)(2 * set.h > node->sum.h) << 31 | position << 1 | variant);
}

/* What categories are sorted by. Without L1, it is minus the weight that each would take alone. */
PORTABLE double category_ratio(const Rules *rules, Sum sum)
{
    return (double)sum.g * rules->g_unit / regularized_hessian(rules, sum);
}

/*
 * Whether the category of this rank is in the key's set. Variant 0 is a prefix, or in one-hot
 * splits a single category. Variant 1 is a suffix, or all but a single category.
 */
PORTABLE bool is_in_set(const Rules *rules, uint32_t count, uint64_t key, uint32_t rank)
{
    if (count < rules->max_cat_to_onehot && (key_variant(key) || key_position(key) < count))
        return (rank == key_position(key)) != key_variant(key);
    return key_variant(key) ? rank >= key_position(key) : rank <= key_position(key);
}

PORTABLE Sum set_sum(const Rules *rules, uint32_t count, bool variant, Sum before, Sum own,
                     Sum present)
{
    if (count < rules->max_cat_to_onehot)
        return variant ? sum_minus(present, own) : own;
    return variant ? sum_minus(present, before) : sum_plus(before, own);
}

/* A position of `count` stands for all of the categories, against the missing ones. */
PORTABLE uint64_t ranked_category_key(const Rules *rules, const GrownNode *node, uint32_t count,
                                      uint32_t rank, Sum before, Sum own, Sum present)
{
    uint64_t best = rank == 0 ? category_key(rules, node, count, present, count, false) : 0;
    for (int variant = 0; variant < 2; variant++) {
        uint32_t size = variant ? count - rank : rank + 1;
        if (count >= rules->max_cat_to_onehot && size > rules->max_cat_threshold)
            continue;
        uint64_t key =
            category_key(rules, node, count, set_sum(rules, count, variant, before, own, present),
                         rank, variant);
        best = GREATER(best, key);
    }
    return best;
}
