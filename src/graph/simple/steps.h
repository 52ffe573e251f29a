/* The steps of simple.c, which both devices run. */
#pragma once

#include "common/atomics.h"
#include "graph/arc_pass.h"
#include "graph/simple/simple.h"

typedef struct ArcSort {
    Simplification asked;
    int head_bits;
    uint32_t key_count;
    uint64_t *keys;   /* the tail, and then the head; a dropped arc's tail is beyond all vertices */
    uint32_t *arcs;   /* the arc that each key came from */
    uint32_t *places; /* for each key and one more, how many merged arcs begin before it */
    SimpleGraph simple;
} ArcSort;

PORTABLE uint64_t key_of_ends(const ArcSort *sort, uint64_t tail, uint32_t head)
{
    return tail << sort->head_bits | head;
}

PORTABLE uint64_t key_of_dropped_arc(const ArcSort *sort)
{
    return key_of_ends(sort, sort->asked.name_count, 0);
}

PORTABLE void key_renamed_arc(const ArcSort *sort, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    const Simplification *asked = &sort->asked;
    uint32_t head = asked->graph.heads[arc];
    uint32_t from = asked->names ? asked->names[tail] : tail;
    uint32_t to = asked->names ? asked->names[head] : head;
    bool is_dropped = from == to || (asked->weights && asked->weights[arc] == 0);
    for (uint32_t place = arc; place < sort->key_count; place += asked->graph.arc_count) {
        bool is_turned = asked->directions == ARCS_ASCENDING ? from > to : place != arc;
        sort->keys[place] = is_dropped  ? key_of_dropped_arc(sort)
                            : is_turned ? key_of_ends(sort, to, from)
                                        : key_of_ends(sort, from, to);
        sort->arcs[place] = arc;
    }
}

PORTABLE void flag_first_parallel_arc(const ArcSort *sort, size_t place)
{
    sort->places[place] = place > 0 && sort->keys[place - 1] != key_of_dropped_arc(sort) &&
                          (place == 1 || sort->keys[place - 1] != sort->keys[place - 2]);
}

/* A span adds up each run of equal keys, so that a long run makes few atomic operations. */
PORTABLE void merge_parallel_arcs(const ArcSort *sort, Span span)
{
    int64_t sum = 0;
    FOR_EACH_IN_SPAN (place, span) {
        uint64_t key = sort->keys[place];
        if (key == key_of_dropped_arc(sort))
            return;
        uint32_t merged = sort->places[place + 1] - 1;
        if (sort->places[place] == merged)
            sort->simple.graph.heads[merged] = key & (((uint64_t)1 << sort->head_bits) - 1);
        if (!sort->asked.weights)
            continue;
        sum += sort->asked.weights[sort->arcs[place]];
        if (place + 1 < span.end && sort->keys[place + 1] == key)
            continue;
        /* Only a run at the edge of a span can be shared with another thread. */
        if (place + 1 == span.end || key == sort->keys[span.begin])
            atomic_add64(&sort->simple.weights[merged], sum);
        else
            sort->simple.weights[merged] = sum;
        sum = 0;
    }
}

PORTABLE void find_first_merged_arc(const ArcSort *sort, size_t tail)
{
    uint32_t place = first_key_not_below(sort->keys, sort->key_count, key_of_ends(sort, tail, 0));
    sort->simple.graph.first_arc[tail] = sort->places[place];
}

/* A GPU's thread merges four keys, which are one sector of its memory. */
#define SIMPLE_GRAPH_PASSES(PASS)                                                                  \
    PASS(ARC, key_renamed_arc, ArcSort, any_tail)                                                  \
    PASS(INDEX, flag_first_parallel_arc, ArcSort)                                                  \
    PASS(SPAN, merge_parallel_arcs, ArcSort, CPU_GRAIN, 4)                                         \
    PASS(INDEX, find_first_merged_arc, ArcSort)
SIMPLE_GRAPH_PASSES(DECLARE_PASS)
