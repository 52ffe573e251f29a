/* The best split in one column of a histogram, on the CPU. */
#include <stdlib.h>

#include "gbdt/boosting/cpu_level.h"

/*
 * Nearly every boundary is far worse than the best so far. A bound on its score shows that without
 * a division: it ignores L1 and constraints, which only lower it. All is in the units of the keys.
 */
typedef struct Sieve {
    double lambda;
    double node_score;
    double bar; /* a split that scores less cannot equal the best */
} Sieve;

PORTABLE void raise_bar(Sieve *sieve, uint64_t key)
{
    const double rounding_slack = 1e-9;
    double gain = key >> 32 ? float_of_bits((uint32_t)(key >> 32) - 1) : 0;
    double bar = sieve->node_score + gain - rounding_slack * (fabs(sieve->node_score) + gain);
    sieve->bar = GREATER(sieve->bar, bar);
}

PORTABLE bool falls_short(const Sieve *sieve, Sum left, Sum right)
{
    double a = (double)left.g;
    double b = (double)right.g;
    double a_curvature = (double)left.h + sieve->lambda;
    double b_curvature = (double)right.h + sieve->lambda;
    return a * a * b_curvature + b * b * a_curvature < sieve->bar * a_curvature * b_curvature;
}

PORTABLE bool search_numbers(const Rules *rules, const GrownNode *node, const Sum *slots,
                             uint32_t bin_count, int direction, Split *split)
{
    Sieve sieve = {rules->lambda / rules->h_unit, node->score * rules->key_scale, -INFINITY};
    raise_bar(&sieve, node->best);
    const Sum missing = slots[0];
    const Sum present = sum_minus(node->sum, missing);
    Sum before = {0, 0};
    Sum best_before = before;
    uint64_t best = boundary_key(rules, node, before, present, direction, 0);
    for (uint32_t bin = 1; bin < bin_count; bin++) {
        if (slots[bin].h == 0)
            continue;
        before = sum_plus(before, slots[bin]);
        if (__builtin_expect(falls_short(&sieve, before, sum_minus(node->sum, before)), true) &&
            (missing.h == 0 ||
             falls_short(&sieve, sum_plus(before, missing), sum_minus(present, before))))
            continue;
        uint64_t key = boundary_key(rules, node, before, present, direction, bin);
        if (key > best) {
            best = key;
            best_before = before;
            raise_bar(&sieve, key);
        }
    }
    if (!best || best >> 32 < node->best >> 32)
        return false;
    *split = boundary_split(rules, node, best_before, present, direction, best);
    fill_set(split);
    return true;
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

VECTORIZED void search_column(const Growth *growth, uint32_t number, uint32_t place,
                              uint32_t column)
{
    const Rules rules = growth->rules;
    const BinColumn *bins = &growth->bins.columns[column];
    if (!feature_is_sampled(&rules, bins->feature, growth->depth, number))
        return;
    GrownNode node = node_to_score(&growth->nodes[number]);
    node.best = atomic_peek64(&growth->nodes[number].best);
    const Sum *slots = growth->histograms + place * growth->bins.slot_count + bins->first_slot;
    Trait trait = rules.traits[bins->feature];
    Split split;
    if (trait.is_category
            ? search_categories(&rules, &node, slots, bins->bin_count, &split)
            : search_numbers(&rules, &node, slots, bins->bin_count, trait.direction, &split))
        propose(growth, number, place, column, split);
}
