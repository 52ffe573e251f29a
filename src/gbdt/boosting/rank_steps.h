/*
 * LambdaMART (Burges, 2010). Each of a group's first rows is paired with all the others. A row
 * sums over its own pairs, so each pair is worked out twice, but nothing is added out of order.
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
    double *pulls;   /* for each place */
    double *results; /* for each group */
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
PORTABLE void take_ndcg(const Ranking *ranking, Span span)
{
    FOR_EACH_IN_SPAN (group, span) {
        double ideal = discounted_gain(ranking, ranking->groups.ideal_order, group);
        ranking->results[group] =
            weight_of(&ranking->targets, ranking->order[ranking->groups.first[group]]) *
            (ideal > 0 ? discounted_gain(ranking, ranking->order, group) / ideal : 1);
    }
}

PORTABLE void sum_pairs_of(const Ranking *ranking, size_t place)
{
    const double *labels = ranking->targets.labels;
    const double *margins = ranking->targets.margins;
    uint32_t row = ranking->order[place];
    uint32_t group = ranking->groups.of_row[row];
    const uint32_t *members = ranking->order + ranking->groups.first[group];
    uint32_t size = ranking->groups.first[group + 1] - ranking->groups.first[group];
    uint32_t rank = (uint32_t)place - ranking->groups.first[group];
    bool all_tied = margins[members[0]] == margins[members[size - 1]];
    Slope sum = {0, 0};
    double pull = 0;
    for (uint32_t other = 0; other < (rank < ranking->top ? size : ranking->top); other++) {
        double better_by = labels[row] - labels[members[other]];
        if (better_by == 0)
            continue;
        double sign = better_by > 0 ? 1 : -1;
        double lead = sign * (margins[row] - margins[members[other]]);
        double stake = ranking->weighs_by_ndcg
                           ? fabs(better_by * (ranking->groups.discounts[rank] -
                                               ranking->groups.discounts[other]))
                           : 1;
        stake /= all_tied ? 1 : fabs(lead) + 0.01;
        double wrong = sigmoid(-lead);
        sum.g -= sign * wrong * stake;
        sum.h += 2 * GREATER(wrong * (1 - wrong), 1e-16) * stake;
        pull += wrong * stake;
    }
    Gradient gradient = {{(float)sum.g, (float)sum.h}};
    ranking->gradients[row] = gradient;
    ranking->pulls[place] = pull;
}

PORTABLE void sum_pairs(const Ranking *ranking, Span span)
{
    FOR_EACH_IN_SPAN (place, span)
        sum_pairs_of(ranking, place);
}

/* A group's pull grows only as the logarithm of its pairs', so large groups do not drown the rest.
 */
PORTABLE void scale_groups(const Ranking *ranking, Span span)
{
    FOR_EACH_IN_SPAN (group, span) {
        double ideal = ranking->weighs_by_ndcg
                           ? discounted_gain(ranking, ranking->groups.ideal_order, group)
                           : 1;
        double pull = 0;
        for (uint32_t place = ranking->groups.first[group];
             place < ranking->groups.first[group + 1]; place++)
            pull += ranking->pulls[place];
        ranking->results[group] =
            pull > 0 && ideal > 0 ? repeatable_log(1 + pull / ideal) * LOG2_OF_E / pull : 0;
    }
}
