/* The steps of links.c, which both devices run. */
#pragma once

#include "common/atomics.h"
#include "graph/arc_pass.h"
#include "graph/betweenness/links.h"

typedef struct LinkSurvey {
    uint64_t largest_degree;
    uint32_t is_asymmetric;
    uint32_t unused;
} LinkSurvey;

typedef struct Linking {
    Graph graph;
    Links links;
    int head_bits;
    uint64_t *ends;         /* of each arc: its tail, and then its head in the low bits */
    uint32_t *arcs;         /* sorted with them */
    uint32_t *links_before; /* for each place in that order, and for its end */
    LinkSurvey *survey;
} Linking;

PORTABLE void key_arc_by_ends(const Linking *linking, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    linking->ends[arc] = (uint64_t)tail << linking->head_bits | linking->graph.heads[arc];
    linking->arcs[arc] = arc;
}

PORTABLE uint32_t sorted_head(const Linking *linking, size_t place)
{
    return linking->ends[place] & (((uint64_t)1 << linking->head_bits) - 1);
}

PORTABLE bool is_sorted_loop(const Linking *linking, size_t place)
{
    return linking->ends[place] >> linking->head_bits == sorted_head(linking, place);
}

PORTABLE bool begins_link(const Linking *linking, size_t place)
{
    return !is_sorted_loop(linking, place) &&
           (place == 0 || linking->ends[place] != linking->ends[place - 1]);
}

PORTABLE void mark_link_start(const Linking *linking, size_t place)
{
    linking->links_before[place] = place > 0 && begins_link(linking, place - 1);
}

/* The sort has left each tail's arcs in the places that they had. */
PORTABLE void find_first_link(const Linking *linking, size_t vertex)
{
    linking->links.out.first_arc[vertex] = linking->links_before[linking->graph.first_arc[vertex]];
}

PORTABLE void place_link(const Linking *linking, size_t place)
{
    if (!begins_link(linking, place))
        return;
    const Graph *out = &linking->links.out;
    uint32_t link = linking->links_before[place];
    out->heads[link] = sorted_head(linking, place);
    if (out->costs)
        out->costs[link] = linking->graph.costs[linking->arcs[place]];
}

PORTABLE void cheapen_link(const Linking *linking, size_t place)
{
    if (!begins_link(linking, place) && !is_sorted_loop(linking, place))
        atomic_lower(&linking->links.out.costs[linking->links_before[place] - 1],
                     linking->graph.costs[linking->arcs[place]]);
}

PORTABLE bool may_be_symmetric(const Linking *linking, uint32_t tail)
{
    (void)tail;
    return !atomic_peek32(&linking->survey->is_asymmetric);
}

PORTABLE void seek_opposite_link(const Linking *linking, uint32_t base, uint32_t tail,
                                 uint32_t link)
{
    (void)base;
    const Graph *out = &linking->links.out;
    uint32_t opposite = find_link(out, out->heads[link], tail);
    if (opposite == NO_LINK || arc_cost(out, opposite) != arc_cost(out, link))
        atomic_raise_flag(&linking->survey->is_asymmetric);
}

PORTABLE void survey_link_degree(const Linking *linking, size_t vertex)
{
    atomic_raise64(&linking->survey->largest_degree, links_at(&linking->links, vertex));
}

#define LINK_PASSES(PASS)                                                                          \
    PASS(ARC, key_arc_by_ends, Linking, any_tail)                                                  \
    PASS(INDEX, mark_link_start, Linking)                                                          \
    PASS(INDEX, find_first_link, Linking)                                                          \
    PASS(INDEX, place_link, Linking)                                                               \
    PASS(INDEX, cheapen_link, Linking)                                                             \
    PASS(ARC, seek_opposite_link, Linking, may_be_symmetric)                                       \
    PASS(INDEX, survey_link_degree, Linking)
LINK_PASSES(DECLARE_PASS)
