/* The graph on which paths are counted. A link stands for all arcs from a vertex to another. */
#pragma once

#include "graph/graph.h"

struct Assignment;

typedef struct Links {
    Graph out;         /* without loops, ids or flags; each vertex's heads ascend */
    Graph in;          /* the same reversed, with heads in no order unless it is symmetric */
    bool is_symmetric; /* each link has an opposite of the same cost, so `in` is `out` */
    uint32_t largest_degree;
} Links;

#define NO_LINK UINT32_MAX

/* A Derivation of Links from a BuiltGraph that has a vertex. */
void *derive_links(struct Assignment *assignment, const void *built);

PORTABLE uint32_t find_link(const Graph *out, uint32_t tail, uint32_t head)
{
    uint32_t link = out->first_arc[tail];
    uint32_t end = out->first_arc[tail + 1];
    BISECT(link, end, middle, out->heads[middle] < head);
    return link < end && out->heads[link] == head ? link : NO_LINK;
}

/* The greater of its numbers of links in and out. */
PORTABLE uint32_t links_at(const Links *links, uint32_t vertex)
{
    uint32_t out = links->out.first_arc[vertex + 1] - links->out.first_arc[vertex];
    uint32_t in = links->in.first_arc[vertex + 1] - links->in.first_arc[vertex];
    return GREATER(out, in);
}
