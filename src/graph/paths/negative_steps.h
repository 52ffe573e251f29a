/* The steps of a search with negative costs, a thread to a state. negative.c explains it. */
#pragma once

#include "graph/paths/search_steps.h"

/* The share of a fractional cost that may be due to the rounding of whatever produced it. */
#define ROUNDING_SHARE 0x1p-44

/* A sum to twice a double's precision: `high` is its nearest double, and `low` what is left. */
typedef struct DoubleDouble {
    double high;
    double low;
} DoubleDouble;

typedef struct NegativeSearch {
    Search search;
    DoubleDouble *sums;
    DoubleDouble *offers; /* the least of this round, or infinite */
    uint64_t *offered_parents;
    double *frontier_distances; /* as they were when the round began */
    const uint32_t *frontier;   /* the states that the last round improved; NULL for all */
    uint32_t *next_frontier;    /* as many as flags->improved */
} NegativeSearch;

/* Knuth's two-sum, which loses nothing. */
PORTABLE DoubleDouble two_sum(double a, double b)
{
    double high = a + b;
    double part_of_b = high - a;
    DoubleDouble sum = {high + 0.0, (a - (high - part_of_b)) + (b - part_of_b) + 0.0};
    return sum;
}

PORTABLE double sum_rounded_up(double a, double b)
{
    DoubleDouble sum = two_sum(a, b);
    return sum.low > 0 ? sum.high + fabs(sum.high) * 0x1p-52 : sum.high;
}

/* Rounds upward, so that rounding can never make a cycle look negative. */
PORTABLE DoubleDouble double_double_add(DoubleDouble sum, double number)
{
    DoubleDouble first = two_sum(sum.high, number);
    return two_sum(first.high, sum_rounded_up(first.low, sum.low));
}

/* A multiple of a quarter is taken to be exact, and so is a number that a float4 can hold. */
PORTABLE double tolerance_of(double cost)
{
    return 4 * cost == rint(4 * cost) || cost == (double)(float)cost ? 0
                                                                     : ROUNDING_SHARE * fabs(cost);
}

/* What the arc offers its head: infinity, unless it gains more than its cost's tolerance. */
PORTABLE DoubleDouble offer_of(const NegativeSearch *negative, uint32_t tail, uint32_t head,
                               uint32_t arc)
{
    const DoubleDouble none = {INFINITE_COST, 0};
    double cost = cost_of(&negative->search, tail, head, arc);
    if (cost == INFINITE_COST)
        return none;
    double tolerance = tolerance_of(cost);
    DoubleDouble offer = double_double_add(negative->sums[tail], cost);
    DoubleDouble padded = offer;
    if (tolerance > 0) {
        offer = double_double_add(offer, tolerance);
        padded = double_double_add(offer, tolerance);
    }
    DoubleDouble held = negative->sums[head];
    bool gains = padded.high < held.high || (padded.high == held.high && padded.low < held.low);
    return gains ? offer : none;
}

/* No atomic takes two doubles, so the least offer is found a part at a time. */
typedef enum OfferPart { OFFER_HIGH, OFFER_LOW, OFFER_PARENT } OfferPart;

PORTABLE void make_offers(const NegativeSearch *negative, size_t item, OfferPart part)
{
    const Search *search = &negative->search;
    uint32_t tail = negative->frontier ? negative->frontier[item] : (uint32_t)item;
    if (search->distances[tail] == INFINITE_COST)
        return;
    negative->frontier_distances[tail] = search->distances[tail];
    uint32_t base = base_of(search, tail);
    const uint32_t *arcs = &search->graph.first_arc[tail - base];
    for (uint32_t arc = arcs[0]; arc < arcs[1]; arc++) {
        uint32_t head = base + search->graph.heads[arc];
        DoubleDouble offer = offer_of(negative, tail, head, arc);
        DoubleDouble *least = &negative->offers[head];
        if (offer.high == INFINITE_COST)
            continue;
        if (part == OFFER_HIGH) {
            if (atomic_lower(&least->high, offer.high) == INFINITE_COST)
                negative->next_frontier[atomic_add32(&search->flags->improved, 1)] = head;
        } else if (offer.high == least->high && part == OFFER_LOW) {
            atomic_lower(&least->low, offer.low);
        } else if (offer.high == least->high && offer.low == least->low) {
            offer_parent(&search->graph, &negative->offered_parents[head], tail, arc);
        }
    }
}

PORTABLE void offer_high_parts(const NegativeSearch *negative, size_t item)
{
    make_offers(negative, item, OFFER_HIGH);
}

PORTABLE void offer_low_parts(const NegativeSearch *negative, size_t item)
{
    make_offers(negative, item, OFFER_LOW);
}

PORTABLE void offer_parents(const NegativeSearch *negative, size_t item)
{
    make_offers(negative, item, OFFER_PARENT);
}

PORTABLE void clear_offer(const NegativeSearch *negative, size_t state)
{
    negative->offers[state].high = negative->offers[state].low = INFINITE_COST;
    negative->offered_parents[state] = NO_PARENT;
}

PORTABLE void start_sum(const NegativeSearch *negative, size_t state)
{
    negative->sums[state].high = negative->search.distances[state];
    negative->sums[state].low = 0;
    clear_offer(negative, state);
}

PORTABLE void accept_offer(const NegativeSearch *negative, size_t item)
{
    const Search *search = &negative->search;
    uint32_t state = negative->next_frontier[item];
    uint64_t parent = search->parents[state] = negative->offered_parents[state];
    search->distances[state] =
        negative->frontier_distances[parent_tail(parent)] + plain_cost(search, (uint32_t)parent);
    negative->sums[state] = negative->offers[state];
    clear_offer(negative, state);
}
