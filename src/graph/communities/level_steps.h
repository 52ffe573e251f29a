/* The steps of level.c and leiden.c, which both devices run. */
#pragma once

#include <math.h>

#include "common/atomics.h"
#include "graph/arc_pass.h"

/* All the strengths add up to less than 2 to this power, so differences of sums fit an int64_t. */
#define WEIGHT_BITS 62

typedef struct Weighing {
    Graph graph; /* without costs, unless they are the weights */
    int exponent;
    bool is_directed;
    int64_t *weights;
    int64_t *strengths;
} Weighing;

/* Rounding up keeps even the slightest edge. */
PORTABLE void weigh_arc_as_integer(const Weighing *weighing, uint32_t base, uint32_t tail,
                                   uint32_t arc)
{
    (void)base;
    double cost = arc_cost(&weighing->graph, arc);
    int64_t weight = (int64_t)ceil(ldexp(cost, weighing->exponent));
    weighing->weights[arc] = weight = GREATER(weight, (int64_t)(cost > 0));
    atomic_add64(&weighing->strengths[tail], weight);
    if (weighing->is_directed)
        atomic_add64(&weighing->strengths[weighing->graph.heads[arc]], weight);
}

typedef struct WeightSum {
    const int64_t *weights;
    int64_t whole; /* unless it is 0, the terms are the squares of the weights' shares of it */
    int64_t *sum;
} WeightSum;

PORTABLE void add_up_weights(const WeightSum *sum, Span span)
{
    int64_t own = 0;
    FOR_EACH_IN_SPAN (place, span) {
        int64_t term = sum->weights[place];
        if (sum->whole != 0) {
            double share = (double)term / (double)sum->whole;
            term = (int64_t)(share * share * (double)((int64_t)1 << WEIGHT_BITS));
        }
        own += term;
    }
    atomic_add_together(sum->sum, own);
}

typedef struct Grouping {
    const uint32_t *groups;
    const int64_t *strengths;
    int64_t *totals; /* for each group */
} Grouping;

PORTABLE void add_strength_to_group(const Grouping *grouping, size_t vertex)
{
    atomic_add64(&grouping->totals[grouping->groups[vertex]], grouping->strengths[vertex]);
}

/* Each of these steps says what it takes `map` for. */
typedef struct Relabeling {
    uint32_t *labels;
    uint32_t *map;
} Relabeling;

PORTABLE void label_by_number(const Relabeling *relabeling, size_t vertex)
{
    relabeling->labels[vertex] = vertex;
}

/* The map has a flag for each label, after a first entry that stays 0. */
PORTABLE void flag_used_label(const Relabeling *relabeling, size_t vertex)
{
    atomic_raise_flag(&relabeling->map[relabeling->labels[vertex] + 1]);
}

/* The map has a new label for each old one. */
PORTABLE void replace_label(const Relabeling *relabeling, size_t vertex)
{
    relabeling->labels[vertex] = relabeling->map[relabeling->labels[vertex]];
}

/* Each group's vertices all have the same label, which the group takes. */
typedef struct LabelHandover {
    const uint32_t *groups;
    const uint32_t *labels;
    uint32_t *group_labels;
} LabelHandover;

PORTABLE void hand_label_to_group(const LabelHandover *handover, size_t vertex)
{
    atomic_put32(&handover->group_labels[handover->groups[vertex]], handover->labels[vertex]);
}

typedef struct Naming {
    uint32_t *labels;
    uint64_t *least; /* for each label, the complement of its least vertex */
} Naming;

PORTABLE void offer_least_vertex(const Naming *naming, size_t vertex)
{
    atomic_raise64(&naming->least[naming->labels[vertex]], ~(uint64_t)vertex);
}

PORTABLE void label_by_least_vertex(const Naming *naming, size_t vertex)
{
    naming->labels[vertex] = ~naming->least[naming->labels[vertex]];
}

#define LEIDEN_LEVEL_PASSES(PASS)                                                                  \
    PASS(ARC, weigh_arc_as_integer, Weighing, any_tail)                                            \
    PASS(SPAN, add_up_weights, WeightSum, CPU_GRAIN, 0)                                            \
    PASS(INDEX, add_strength_to_group, Grouping)                                                   \
    PASS(INDEX, label_by_number, Relabeling)                                                       \
    PASS(INDEX, flag_used_label, Relabeling)                                                       \
    PASS(INDEX, replace_label, Relabeling)                                                         \
    PASS(INDEX, hand_label_to_group, LabelHandover)                                                \
    PASS(INDEX, offer_least_vertex, Naming)                                                        \
    PASS(INDEX, label_by_least_vertex, Naming)
LEIDEN_LEVEL_PASSES(DECLARE_PASS)
