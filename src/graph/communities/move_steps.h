/* The steps of moves.c, which both devices run. */
#pragma once

#include "common/atomics.h"
#include "common/random.h"
#include "graph/arc_pass.h"
#include "graph/communities/level.h"

/* With so many rounds in a sweep, few neighbours move at once, and each round still fills a GPU. */
#define SWEEP_ROUNDS 16

/*
 * A vertex with more arcs than this is a hub. A GPU's thread is quick only with a table of a few
 * hundred bytes. The CPU's has room on its stack for one that fills its second-level cache.
 */
#define GPU_HUB_DEGREE 16
#define CPU_HUB_DEGREE 16384

/* A hub's arcs are dealt out in segments, each to a warp. Its table is at most half full. */
#define SEGMENT_ARCS 32
#define SLOTS_PER_ARC 2

/* A turn is twice a round, and 1 more for its hubs. An idle vertex's comes after them all. */
#define SWEEP_TURNS (2 * SWEEP_ROUNDS)

/* The golden ratio in 32 bits, which scatters labels, and the factor that undoes it. */
#define SCATTER 0x9e3779b1U
#define UNSCATTER 0x0e8b2f51U

/* The weight of one vertex's arcs to one community. */
typedef struct Tally {
    uint64_t label; /* in a hub's table it is 1 more, and 0 for a free slot */
    int64_t weight;
} Tally;

/* Where a turn starts in the order of a sweep, and among the segments. */
typedef struct TurnStart {
    uint32_t place;
    uint32_t segment;
} TurnStart;

typedef struct SweepPlan {
    TurnStart turns[SWEEP_TURNS + 1];
    int64_t last_gain; /* what the moves of the sweep before expected, in units of weight */
} SweepPlan;

typedef struct Moves {
    Level level;
    double penalty;          /* the resolution over the total strength */
    const uint32_t *parents; /* when refining: the communities, which parts must stay within */
    uint32_t *labels;        /* each vertex's community, or its part */
    int64_t *totals;         /* the strength of each label */
    uint8_t *is_due;         /* whether a vertex takes part in the next sweep */
    uint64_t *bids;          /* each vertex's best move in this sweep, or 0 */

    uint64_t seed; /* this sweep's */
    bool is_serial;
    uint32_t rounds; /* a power of two */
    uint32_t hub_degree;
    uint64_t *turns;    /* these three are in the order of the sweep */
    uint32_t *order;    /* the vertices */
    uint32_t *segments; /* how many come before each, and one more entry */
    uint32_t *owners;   /* each segment's hub, as a place in that order */
    SweepPlan *plan;

    TurnStart round;  /* where this one starts */
    uint32_t hubs_at; /* the place where its hubs do */
    Tally *slots;     /* their tables, which are left empty */
    int64_t *inside;  /* the weight of each hub's arcs within its community; left 0 */
} Moves;

PORTABLE uint32_t degree_at_level(const Moves *moves, uint32_t vertex)
{
    const uint32_t *first = &moves->level.simple.graph.first_arc[vertex];
    return first[1] - first[0];
}

PORTABLE uint32_t round_of_vertex(const Moves *moves, uint32_t vertex)
{
    return random_bits(moves->seed, vertex) & (moves->rounds - 1);
}

/* ---- Choosing a move ---- */

/* The highest bid is that of the greatest gain. Ties go by the label, but not by its size. */
PORTABLE uint64_t bid_for_label(const Moves *moves, uint32_t vertex, uint32_t label,
                                int64_t more_weight)
{
    int64_t strength = moves->level.strengths[vertex];
    int64_t more_strength =
        moves->totals[label] - (moves->totals[moves->labels[vertex]] - strength);
    double gain = (double)more_weight - moves->penalty * (double)strength * (double)more_strength;
    /* The upper half of a positive double sorts as it does, to six digits. */
    return gain > 0 ? bits_of_double(gain) >> 32 << 32 | label * SCATTER : 0;
}

PORTABLE uint32_t label_in_bid(uint64_t bid)
{
    return (uint32_t)bid * UNSCATTER;
}

/* Each vertex has a label beyond the usual ones, under which it can start a community. */
PORTABLE uint64_t bid_for_solitude(const Moves *moves, uint32_t vertex, int64_t inside)
{
    uint32_t label = moves->level.simple.graph.vertex_count + vertex;
    return moves->parents || moves->totals[label] != 0
               ? 0
               : bid_for_label(moves, vertex, label, -inside);
}

/* In refining, a vertex that others have joined stays where it is. That keeps parts connected. */
PORTABLE bool is_free_to_move(const Moves *moves, uint32_t vertex)
{
    return !moves->parents || moves->totals[vertex] == moves->level.strengths[vertex];
}

PORTABLE bool may_follow(const Moves *moves, uint32_t vertex, uint32_t head)
{
    return !moves->parents || moves->parents[head] == moves->parents[vertex];
}

PORTABLE uint32_t first_slot(uint32_t label, uint32_t slots)
{
    return (uint64_t)(label * SCATTER) * slots >> 32;
}

/*
 * One thread's choice for a vertex. It needs a tally for each arc, and SLOTS_PER_ARC slots, which
 * are a hash table of places among the tallies.
 */
PORTABLE uint64_t best_bid(const Moves *moves, uint32_t vertex, Tally *tallies, uint32_t *slots)
{
    const SimpleGraph *simple = &moves->level.simple;
    uint32_t begin = simple->graph.first_arc[vertex];
    uint32_t end = simple->graph.first_arc[vertex + 1];
    uint32_t slot_count = SLOTS_PER_ARC * (end - begin);
    if (slot_count == 0 || !is_free_to_move(moves, vertex))
        return 0;
    for (uint32_t slot = 0; slot < slot_count; slot++)
        slots[slot] = NO_VERTEX;
    uint32_t own = moves->labels[vertex];
    uint32_t count = 0;
    int64_t inside = 0;
    for (uint32_t arc = begin; arc < end; arc++) {
        uint32_t head = simple->graph.heads[arc];
        if (!may_follow(moves, vertex, head))
            continue;
        uint32_t label = moves->labels[head];
        if (label == own) {
            inside += simple->weights[arc];
            continue;
        }
        uint32_t slot = first_slot(label, slot_count);
        while (slots[slot] != NO_VERTEX && tallies[slots[slot]].label != label)
            slot = slot + 1 == slot_count ? 0 : slot + 1;
        if (slots[slot] == NO_VERTEX) {
            tallies[count].label = label;
            tallies[count].weight = 0;
            slots[slot] = count++;
        }
        tallies[slots[slot]].weight += simple->weights[arc];
    }
    uint64_t best = bid_for_solitude(moves, vertex, inside);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bid = bid_for_label(moves, vertex, tallies[i].label, tallies[i].weight - inside);
        best = GREATER(best, bid);
    }
    return best;
}

PORTABLE void choose_moves(const Moves *moves, Span span)
{
    Tally tallies[GPU_OR_CPU(GPU_HUB_DEGREE, CPU_HUB_DEGREE)];
    uint32_t slots[SLOTS_PER_ARC * COUNT_OF(tallies)];
    FOR_EACH_IN_SPAN (place, span) {
        uint32_t vertex = moves->order[moves->round.place + place];
        moves->bids[vertex] = best_bid(moves, vertex, tallies, slots);
    }
}

/* A thread's share of a hub: one of its arcs, if that is below its degree, and some slots. */
typedef struct HubShare {
    uint32_t hub;
    uint32_t number;
    Tally *slots; /* the whole table */
    uint32_t slot_count;
} HubShare;

PORTABLE HubShare hub_share(const Moves *moves, size_t thread)
{
    uint32_t place = moves->owners[moves->round.segment + thread / SEGMENT_ARCS];
    size_t first = (size_t)(moves->segments[place] - moves->round.segment) * SEGMENT_ARCS;
    uint32_t segments = moves->segments[place + 1] - moves->segments[place];
    HubShare share = {moves->order[place], (uint32_t)(thread - first),
                      moves->slots + first * SLOTS_PER_ARC,
                      segments * SEGMENT_ARCS * SLOTS_PER_ARC};
    return share;
}

PORTABLE void tally_hub_arc(const Moves *moves, size_t thread)
{
    const SimpleGraph *simple = &moves->level.simple;
    HubShare share = hub_share(moves, thread);
    if (share.number >= degree_at_level(moves, share.hub) || !is_free_to_move(moves, share.hub))
        return;
    uint32_t arc = simple->graph.first_arc[share.hub] + share.number;
    uint32_t head = simple->graph.heads[arc];
    if (!may_follow(moves, share.hub, head))
        return;
    uint32_t label = moves->labels[head];
    int64_t *sum = &moves->inside[share.hub];
    if (label != moves->labels[share.hub])
        for (uint32_t slot = first_slot(label, share.slot_count);;
             slot = slot + 1 == share.slot_count ? 0 : slot + 1) {
            Tally *tally = &share.slots[slot];
            uint64_t found = atomic_peek64(&tally->label);
            if (found == 0)
                found = atomic_swap_if64(&tally->label, 0, (uint64_t)label + 1);
            sum = &tally->weight;
            if (found == 0 || found == (uint64_t)label + 1)
                break;
        }
    atomic_add64(sum, simple->weights[arc]);
}

PORTABLE void bid_for_hub(const Moves *moves, size_t thread)
{
    HubShare share = hub_share(moves, thread);
    if (!is_free_to_move(moves, share.hub))
        return;
    int64_t inside = moves->inside[share.hub];
    uint64_t best = share.number == 0 ? bid_for_solitude(moves, share.hub, inside) : 0;
    for (uint32_t slot = share.number; slot < share.slot_count;
         slot += share.slot_count / SLOTS_PER_ARC) {
        Tally tally = share.slots[slot];
        if (tally.label == 0)
            continue;
        uint64_t bid = bid_for_label(moves, share.hub, tally.label - 1, tally.weight - inside);
        best = GREATER(best, bid);
        share.slots[slot].label = 0;
        share.slots[slot].weight = 0;
    }
    if (best != 0)
        atomic_raise64(&moves->bids[share.hub], best);
}

/* ---- Making it ---- */

/*
 * A part is labeled by its first vertex. If that is leaving in this very round, there is nothing to
 * join. Of two that choose each other, the greater moves.
 */
PORTABLE bool finds_part_gone(const Moves *moves, uint32_t vertex, uint32_t part)
{
    return !moves->is_serial && moves->bids[part] != 0 &&
           round_of_vertex(moves, part) == round_of_vertex(moves, vertex) &&
           !(label_in_bid(moves->bids[part]) == vertex && part < vertex);
}

PORTABLE void make_move(const Moves *moves, size_t place)
{
    uint32_t vertex = moves->order[moves->round.place + place];
    if (moves->round.place + place >= moves->hubs_at)
        moves->inside[vertex] = 0;
    uint32_t label = label_in_bid(moves->bids[vertex]);
    if (moves->bids[vertex] == 0 || (moves->parents && finds_part_gone(moves, vertex, label)))
        return;
    atomic_add64(&moves->totals[moves->labels[vertex]], -moves->level.strengths[vertex]);
    atomic_add64(&moves->totals[label], moves->level.strengths[vertex]);
    moves->labels[vertex] = label;
}

/* ---- Planning a sweep ---- */

PORTABLE void make_vertex_due(const Moves *moves, size_t vertex)
{
    moves->is_due[vertex] = true;
    moves->bids[vertex] = 0;
}

PORTABLE bool has_moved(const Moves *moves, uint32_t vertex)
{
    return moves->bids[vertex] != 0;
}

/* A neighbour in the community that a vertex has joined has only more reason to stay. */
PORTABLE void make_neighbor_due(const Moves *moves, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    uint32_t head = moves->level.simple.graph.heads[arc];
    if (!atomic_peek8(&moves->is_due[head]) && moves->labels[head] != moves->labels[tail])
        atomic_put8(&moves->is_due[head], true);
}

PORTABLE void assign_turns(const Moves *moves, Span span)
{
    int64_t gain = 0;
    FOR_EACH_IN_SPAN (vertex, span) {
        /* A large resolution makes gains as large as it likes, and their sum must not overflow. */
        double expected = double_of_bits(moves->bids[vertex] >> 32 << 32);
        gain += (int64_t)LESSER(expected, (double)moves->level.strengths[vertex]);
        uint32_t degree = degree_at_level(moves, vertex);
        uint64_t turn = 2 * (uint64_t)round_of_vertex(moves, vertex);
        turn += degree > moves->hub_degree;
        bool is_idle = degree == 0 || !moves->is_due[vertex];
        moves->turns[vertex] = is_idle ? 2 * moves->rounds : turn;
        moves->order[vertex] = vertex;
        moves->is_due[vertex] = false;
        moves->bids[vertex] = 0;
    }
    atomic_add_together(&moves->plan->last_gain, gain);
}

PORTABLE void count_segments(const Moves *moves, size_t place)
{
    bool is_hub = place > 0 && moves->turns[place - 1] % 2;
    moves->segments[place] =
        is_hub ? divide_up(degree_at_level(moves, moves->order[place - 1]), SEGMENT_ARCS) : 0;
}

PORTABLE void find_turn_start(const Moves *moves, size_t turn)
{
    TurnStart *start = &moves->plan->turns[turn];
    start->place = first_key_not_below(moves->turns, moves->level.simple.graph.vertex_count, turn);
    start->segment = moves->segments[start->place];
}

PORTABLE void find_segment_owner(const Moves *moves, size_t segment)
{
    uint32_t place = 0;
    BISECT(place, moves->level.simple.graph.vertex_count, middle,
           moves->segments[middle + 1] <= segment);
    moves->owners[segment] = place;
}

/* A task of choose_moves is a few vertices, since each may have thousands of arcs. */
#define LEIDEN_MOVE_PASSES(PASS)                                                                   \
    PASS(SPAN, choose_moves, Moves, 32, 1)                                                         \
    PASS(INDEX, tally_hub_arc, Moves)                                                              \
    PASS(INDEX, bid_for_hub, Moves)                                                                \
    PASS(INDEX, make_move, Moves)                                                                  \
    PASS(INDEX, make_vertex_due, Moves)                                                            \
    PASS(ARC, make_neighbor_due, Moves, has_moved)                                                 \
    PASS(SPAN, assign_turns, Moves, CPU_GRAIN, 0)                                                  \
    PASS(INDEX, count_segments, Moves)                                                             \
    PASS(INDEX, find_turn_start, Moves)                                                            \
    PASS(INDEX, find_segment_owner, Moves)
LEIDEN_MOVE_PASSES(DECLARE_PASS)
