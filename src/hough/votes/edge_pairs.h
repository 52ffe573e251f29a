/*
 * Pairs of edge points whose gradients are at a right angle, which the fast transform votes with.
 *
 * An edge's partners are one run of the list that is sorted by direction. Its pairs are counted,
 * given their places by a prefix sum, written, and sorted by a key of alpha and heading. If there
 * are too many, each edge takes every n-th partner, from a start that the seed fixes.
 */
#pragma once

#include "common/random.h"
#include "hough/votes/slice_steps.h"

/* A key is two angles in whole degrees, which is about how well a gradient gives them. */
#define PAIR_DEGREES ((int)DEGREES_PER_TURN)
#define PAIR_KEYS (PAIR_DEGREES * PAIR_DEGREES)

#define RIGHT_ANGLE_BEARINGS (BEARINGS_PER_TURN / 4)

/* How far from a right angle a pair's gradients may be: 1.5 degrees. */
#define PAIR_SLACK 273

typedef struct __attribute__((aligned(8))) EdgePair {
    Vec2f middle;
    Vec2f span;         /* from the first point to the second */
    uint16_t alpha;     /* from the first gradient to the span, in degrees: no pose changes it */
    uint16_t heading;   /* of the span, in degrees */
    int32_t log_length; /* in fixed point */
} EdgePair;

/* Sorted by key. */
typedef struct PairList {
    EdgePair *pairs;
    uint32_t *starts; /* of each key, and the end */
    uint32_t count;
    uint32_t stride; /* one pair in this many was kept */
} PairList;

typedef struct PairRule {
    float shortest;
    float longest;
    uint32_t most; /* pairs; more are thinned evenly */
    uint64_t seed;
} PairRule;

/* The edges and the list are both in the workspace's memory. */
bool pairs_list(Workspace *workspace, Edges edges, PairRule rule, PairList *list);

typedef struct Pairing {
    Edges edges;
    PairRule rule;
    int64_t *sums; /* two for each edge: its partners and its pairs, then the sums of those */
    EdgePair *unsorted;
    uint64_t *keys;
    uint32_t *order;
    PairList list;
} Pairing;

PORTABLE uint32_t key_of_pair(EdgePair pair)
{
    return (uint32_t)pair.alpha * PAIR_DEGREES + pair.heading;
}

PORTABLE uint16_t degrees_of_bearing(int32_t bearing)
{
    return (uint16_t)(((uint16_t)bearing * PAIR_DEGREES + BEARINGS_PER_TURN / 2) /
                      BEARINGS_PER_TURN % PAIR_DEGREES);
}

PORTABLE EdgePair pair_of(EdgePoint first, EdgePoint second, Vec2f span)
{
    int32_t heading = bearing_of(span.x, span.y);
    /* The second gradient less a right angle estimates the first, and their mean has less noise. */
    int32_t bearing =
        first.bearing + (int16_t)(second.bearing - first.bearing - RIGHT_ANGLE_BEARINGS) / 2;
    EdgePair pair = {moved(first.place, 0.5F, span), span, degrees_of_bearing(heading - bearing),
                     degrees_of_bearing(heading),
                     (int32_t)(repeatable_log(dot(span, span)) * (FIXED_UNIT / 2.0))};
    return pair;
}

/* At any distance. */
PORTABLE EdgeRun partners_of(Edges edges, size_t edge)
{
    return edges_around(edges, edges.items[edge].bearing + RIGHT_ANGLE_BEARINGS, PAIR_SLACK);
}

/* Counts an edge's pairs and, if `listing`, writes them from the given place on. */
PORTABLE uint32_t visit_pairs(const Pairing *pairing, size_t edge, bool listing, uint32_t place)
{
    const PairRule rule = pairing->rule;
    EdgePoint first = pairing->edges.items[edge];
    EdgeRun run = partners_of(pairing->edges, edge);
    uint32_t count = 0;
    for (uint64_t i = random_bits(rule.seed, edge) % pairing->list.stride; i < run.count;
         i += pairing->list.stride) {
        EdgePoint second = edge_in_run(pairing->edges, run, (uint32_t)i);
        Vec2f span = moved(second.place, -1, first.place);
        float square = dot(span, span);
        bool fits =
            square >= rule.shortest * rule.shortest && square <= rule.longest * rule.longest;
        if (listing && fits) {
            EdgePair pair = pair_of(first, second, span);
            pairing->unsorted[place + count] = pair;
            pairing->keys[place + count] = key_of_pair(pair);
            pairing->order[place + count] = place + count;
        }
        count += fits;
    }
    return count;
}

PORTABLE void count_pairs(const Pairing *pairing, size_t edge)
{
    pairing->sums[2 * edge] = partners_of(pairing->edges, edge).count;
    pairing->sums[2 * edge + 1] = visit_pairs(pairing, edge, false, 0);
}

PORTABLE void compact_pairs(const Pairing *pairing, size_t edge)
{
    visit_pairs(pairing, edge, true, edge ? (uint32_t)pairing->sums[2 * edge - 1] : 0);
}

/* Runs for each pair and for each key, whichever are more. */
PORTABLE void arrange_pairs(const Pairing *pairing, size_t item)
{
    const PairList list = pairing->list;
    if (item < list.count)
        list.pairs[item] = pairing->unsorted[pairing->order[item]];
    if (item > PAIR_KEYS)
        return;
    uint32_t low = 0;
    BISECT(low, list.count, middle, pairing->keys[middle] < item);
    list.starts[item] = low;
}

#define EDGE_PAIR_PASSES(PASS)                                                                     \
    PASS(INDEX, count_pairs, Pairing)                                                              \
    PASS(INDEX, compact_pairs, Pairing)                                                            \
    PASS(INDEX, arrange_pairs, Pairing)
EDGE_PAIR_PASSES(DECLARE_PASS)
