/* The steps that look vertex and edge ids up in a graph. */
#pragma once

#include "common/atomics.h"
#include "graph/graph.h"

typedef struct VertexLookup {
    Graph graph;
    const int64_t *ids;
    uint32_t *vertices;
} VertexLookup;

PORTABLE void look_up_vertex(const VertexLookup *lookup, size_t i)
{
    lookup->vertices[i] =
        place_of_id(lookup->graph.vertex_ids, lookup->graph.vertex_count, lookup->ids[i]);
}

/* The distinct ids of the edges, sorted as unsigned numbers. */
typedef struct EdgeKeys {
    const uint64_t *keys;
    size_t count;
} EdgeKeys;

typedef struct EdgeListing {
    Graph graph;
    const IdleRow *idle_rows; /* these follow the arcs */
    uint64_t *keys;
    uint64_t *greatest_key;
    uint32_t *has_ids;
} EdgeListing;

PORTABLE bool listed_key(const EdgeListing *listing, size_t item, uint64_t *key)
{
    const Graph *graph = &listing->graph;
    bool is_arc = item < graph->arc_count;
    const IdleRow *idle = is_arc ? NULL : &listing->idle_rows[item - graph->arc_count];
    *key = (uint64_t)(is_arc ? graph->edge_ids[item] : idle->id);
    return is_arc ? arc_has_id(graph, (uint32_t)item) : idle->has_id;
}

PORTABLE void survey_edge_key(const EdgeListing *listing, size_t item)
{
    uint64_t key;
    if (!listed_key(listing, item, &key))
        return;
    atomic_raise_flag(listing->has_ids);
    if (key > atomic_peek64(listing->greatest_key))
        atomic_raise64(listing->greatest_key, key);
}

/* The greatest id stands in for a NULL one. */
PORTABLE void list_edge_key(const EdgeListing *listing, size_t item)
{
    uint64_t key;
    listing->keys[item] = listed_key(listing, item, &key) ? key : *listing->greatest_key;
}

typedef struct UnknownEdges {
    uint64_t first_complement; /* ~ of the first one's place, so that a maximum finds it */
    uint32_t count;
} UnknownEdges;

typedef struct EdgeLookup {
    EdgeKeys known;
    const int64_t *ids;
    UnknownEdges *unknown;
} EdgeLookup;

PORTABLE void look_up_edge(const EdgeLookup *lookup, size_t item)
{
    uint64_t key = (uint64_t)lookup->ids[item];
    uint32_t place = first_key_not_below(lookup->known.keys, (uint32_t)lookup->known.count, key);
    if (place < lookup->known.count && lookup->known.keys[place] == key)
        return;
    atomic_add32(&lookup->unknown->count, 1);
    atomic_raise64(&lookup->unknown->first_complement, ~(uint64_t)item);
}
