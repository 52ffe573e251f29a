/*
 * The gradients for learning to rank, by LambdaMART (Burges, "From RankNet to LambdaRank to
 * LambdaMART: An Overview", 2010).
 *
 * A ranking metric such as NDCG depends only on the order of a group's rows, so it has no gradient.
 * Instead, each pair of rows whose labels differ has a logistic loss on the difference of their
 * margins. Its gradient, called lambda, raises the more relevant row and lowers the other. For
 * rank:ndcg, a pair is weighted by how much NDCG would change if the two were swapped.
 *
 * 1. Sort each group's rows by their margins.
 * 2. Pair each of the first `top` rows with all the others, and sum each row's lambdas. A pair's
 *    weight is divided by the gap between its margins, as in XGBoost.
 * 3. Scale each group by the logarithm of its total, so that large groups do not drown the rest.
 *
 * Each row sums over its own pairs. That works every pair out twice, but needs no atomics, and the
 * order of the additions is fixed.
 */
#pragma once

#include "gbdt/boosting/loss_steps.h"

typedef struct Ranking {
    Targets targets;
    Groups groups;
    const uint32_t *order; /* rows by group, the greatest margin first */
    uint32_t top;          /* 0 for all ranks */
    bool weighs_by_ndcg;
    Gradient *gradients;
    double *lambda_sums; /* for each place */
    double *results;     /* for each group */
} Ranking;

PORTABLE double discounted_gain(const Ranking *ranking, const uint32_t *order, size_t group)
{
    uint32_t first = ranking->groups.first[group];
    uint32_t size = ranking->groups.first[group + 1] - first;
    double sum = 0;
    for (uint32_t rank = 0; rank < size && (!ranking->top || rank < ranking->top); rank++)
        sum += ranking->targets.labels[order[first + rank]] * ranking->groups.discounts[rank];
    return sum;
}

/* A group with nothing relevant cannot be ranked wrongly. */
PORTABLE void compute_ndcg(const Ranking *ranking, Span span)
{
    FOR_EACH_IN_SPAN (group, span) {
        double ideal = discounted_gain(ranking, ranking->groups.ideal_order, group);
        ranking->results[group] =
            weight_of(&ranking->targets, ranking->order[ranking->groups.first[group]]) *
            (ideal > 0 ? discounted_gain(ranking, ranking->order, group) / ideal : 1);
    }
}

PORTABLE void sum_pairs(const Ranking *ranking, Span span)
{
    FOR_EACH_IN_SPAN (place, span) {
        const double *labels = ranking->targets.labels;
        const double *margins = ranking->targets.margins;
        uint32_t row = ranking->order[place];
        uint32_t group = ranking->groups.of_row[row];
        const uint32_t *members = ranking->order + ranking->groups.first[group];
        uint32_t size = ranking->groups.first[group + 1] - ranking->groups.first[group];
        uint32_t rank = (uint32_t)place - ranking->groups.first[group];
        bool all_tied = margins[members[0]] == margins[members[size - 1]];
        GradientPair sum = {0, 0};
        double lambda_sum = 0;
        for (uint32_t other = 0; other < (rank < ranking->top ? size : ranking->top); other++) {
            double better_by = labels[row] - labels[members[other]];
            if (better_by == 0)
                continue;
            double sign = better_by > 0 ? 1 : -1;
            double margin_gap = sign * (margins[row] - margins[members[other]]);
            double pair_weight = ranking->weighs_by_ndcg
                                     ? fabs(better_by * (ranking->groups.discounts[rank] -
                                                         ranking->groups.discounts[other]))
                                     : 1;
            pair_weight /= all_tied ? 1 : fabs(margin_gap) + 0.01;
            /* The probability that the margins give to the wrong order. */
            double rho = sigmoid(-margin_gap);
            sum.g -= sign * rho * pair_weight;
            sum.h += 2 * GREATER(rho * (1 - rho), 1e-16) * pair_weight;
            lambda_sum += rho * pair_weight;
        }
        Gradient gradient = {{(float)sum.g, (float)sum.h}};
        ranking->gradients[row] = gradient;
        ranking->lambda_sums[place] = lambda_sum;
    }
}

/*
 * The factor that turns a group's sum of lambdas, s, into log2(1 + s). It also divides the pairs'
 * weights by the ideal DCG, which sum_pairs left out.
 */
PORTABLE void scale_groups(const Ranking *ranking, Span span)
{
    FOR_EACH_IN_SPAN (group, span) {
        double ideal = ranking->weighs_by_ndcg
                           ? discounted_gain(ranking, ranking->groups.ideal_order, group)
                           : 1;
        double lambda_sum = 0;
        for (uint32_t place = ranking->groups.first[group];
             place < ranking->groups.first[group + 1]; place++)
            lambda_sum += ranking->lambda_sums[place];
        ranking->results[group] =
            lambda_sum > 0 && ideal > 0
                ? repeatable_log(1 + lambda_sum / ideal) * LOG2_OF_E / lambda_sum
                : 0;
    }
}
