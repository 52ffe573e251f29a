/* The best split in one column of a histogram, on the CPU. */
#include <stdlib.h>

#include "gbdt/boosting/cpu_level.h"

#define LEAST_LAMBDA 1e-100 /* so that an empty side scores 0 */

/*
 * Nearly every boundary is far worse than the best so far, which an upper bound on its score can
 * show cheaply. The bound ignores L1 and constraints, since those only lower a score.
 * All of these numbers are scaled as the gains in keys are.
 */
typedef struct ScoreBound {
    double lambda;
    double node_score;
    double least_score; /* a split that scores less cannot equal the best */
} ScoreBound;

PORTABLE void raise_bound(ScoreBound *bound, uint64_t key)
{
    const double rounding_slack = 1e-9;
    double gain = key >> 32 ? float_of_bits((uint32_t)(key >> 32) - 1) : 0;
    double least_score =
        bound->node_score + gain - rounding_slack * (fabs(bound->node_score) + gain);
    bound->least_score = GREATER(bound->least_score, least_score);
}

PORTABLE double bound_on_score(const ScoreBound *bound, Sum left, Sum whole)
{
    double a = (double)left.g;
    double b = (double)(whole.g - left.g);
    double a_hessian = (double)left.h + bound->lambda;
    double b_hessian = (double)(whole.h - left.h) + bound->lambda;
    return (a * a * b_hessian + b * b * a_hessian) / (a_hessian * b_hessian);
}

/* The boundaries after a column's bins that are not empty, and first the one before all bins. */
typedef struct Boundaries {
    uint32_t count;
    uint32_t bins[COLUMN_BINS + 1];
    Sum before[COLUMN_BINS + 1];
    double scores[COLUMN_BINS + 1]; /* upper bounds */
} Boundaries;

/* In a small node, which bins are empty is as good as random, so no branch may depend on it. */
PORTABLE void list_boundaries(const Sum *slots, uint32_t bin_count, Boundaries *boundaries)
{
    Sum before = boundaries->before[0] = (Sum){0, 0};
    size_t count = 1;
    boundaries->bins[0] = 0;
    for (uint32_t bin = 1; bin < bin_count; bin++) {
        boundaries->before[count] = before = sum_plus(before, slots[bin]);
        boundaries->bins[count] = bin;
        count += slots[bin].h != 0;
    }
    boundaries->count = count;
}

/* Returns the boundary with the greatest bound, which is likely to be the best. */
PORTABLE uint32_t bound_boundaries(const ScoreBound *bound, Sum whole, Sum missing,
                                   Boundaries *boundaries)
{
    uint32_t likeliest = 0;
    double greatest = -INFINITY;
    for (uint32_t i = missing.h == 0; i < boundaries->count; i++) {
        double score = bound_on_score(bound, boundaries->before[i], whole);
        if (missing.h != 0) {
            double with_missing =
                bound_on_score(bound, sum_plus(boundaries->before[i], missing), whole);
            score = GREATER(score, with_missing);
        }
        boundaries->scores[i] = score;
        likeliest = score > greatest ? i : likeliest;
        greatest = score > greatest ? score : greatest;
    }
    return likeliest;
}

PORTABLE bool search_numbers(const Rules *rules, const GrownNode *node, const Sum *slots,
                             uint32_t bin_count, int direction, Split *split)
{
    ScoreBound bound = {GREATER(rules->lambda / rules->h_unit, LEAST_LAMBDA),
                        node->score * rules->key_scale, -INFINITY};
    raise_bound(&bound, node->best);
    const Sum present = sum_minus(node->sum, slots[0]);
    Boundaries boundaries;
    list_boundaries(slots, bin_count, &boundaries);
    boundaries.scores[0] = -INFINITY;
    uint32_t likeliest = bound_boundaries(&bound, node->sum, slots[0], &boundaries);
    if (boundaries.scores[likeliest] < bound.least_score)
        return false;
    uint64_t best = 0;
    Sum best_before = {0, 0};
    /* The likeliest goes first, to raise the bound. */
    for (uint32_t turn = 0; turn < boundaries.count; turn++) {
        uint32_t i = turn == 0 ? likeliest : turn == likeliest ? 0 : turn;
        if (__builtin_expect(boundaries.scores[i] < bound.least_score, true))
            continue;
        uint64_t key =
            boundary_key(rules, node, boundaries.before[i], present, direction, boundaries.bins[i]);
        if (key > best) {
            best = key;
            best_before = boundaries.before[i];
            raise_bound(&bound, key);
        }
    }
    if (!best || best >> 32 < node->best >> 32)
        return false;
    *split = boundary_split(rules, node, best_before, present, direction, best);
    fill_set(split);
    return true;
}

typedef struct Ranked {
    double ratio;
    uint32_t bin;
} Ranked;

static int by_ratio(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    return a->ratio != b->ratio ? (a->ratio < b->ratio ? -1 : 1) : (int)a->bin - (int)b->bin;
}

static bool search_categories(const Rules *rules, const GrownNode *node, const Sum *slots,
                              uint32_t bin_count, Split *split)
{
    Ranked ranked[COLUMN_BINS];
    uint32_t count = 0;
    for (uint32_t bin = 1; bin <= bin_count; bin++)
        if (slots[bin].h > 0)
            ranked[count++] = (Ranked){category_ratio(rules, slots[bin]), bin};
    qsort(ranked, count, sizeof *ranked, by_ratio);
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

VECTORIZED void search_column(const HistogramLevel *level, uint32_t number, uint32_t place,
                              uint32_t column)
{
    const Rules rules = level->rules;
    const BinColumn *bins = &level->bins.columns[column];
    bool is_closed = isinf(level->nodes[number].score);
    if (is_closed || !feature_is_sampled(&rules, bins->feature, level->depth, number))
        return;
    GrownNode node = node_to_score(&level->nodes[number]);
    node.best = atomic_peek64(&level->nodes[number].best);
    const Sum *slots = level->histograms + place * level->bins.slot_count + bins->first_slot;
    FeatureInfo info = rules.feature_info[bins->feature];
    Split split;
    if (info.is_category
            ? search_categories(&rules, &node, slots, bins->bin_count, &split)
            : search_numbers(&rules, &node, slots, bins->bin_count, info.direction, &split))
        propose_split(level, number, place, column, split);
}
