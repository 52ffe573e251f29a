/* A hash table from vertices to numbers, for searches that see little of a large graph. */
#pragma once

#include <string.h>

#include "engine/workspace.h"
#include "graph/graph.h"

/* It starts as all zeros, but for its workspace, and needs vertex_map_clear before any use. */
typedef struct VertexMap {
    Workspace *host;
    double *values; /* one allocation with the keys */
    uint32_t *keys; /* NO_VERTEX in a free place */
    size_t count;
    int bits;
} VertexMap;

static inline size_t vertex_map_capacity(const VertexMap *map)
{
    return (size_t)1 << map->bits;
}

/* Where the vertex is, or would go. */
static inline size_t vertex_map_place(const VertexMap *map, uint32_t vertex)
{
    size_t place = vertex * 0x9e3779b97f4a7c15U >> (64 - map->bits);
    while (map->keys[place] != NO_VERTEX && map->keys[place] != vertex)
        place = (place + 1) & (vertex_map_capacity(map) - 1);
    return place;
}

/* NULL if the vertex is not there. */
static inline double *vertex_map_find(const VertexMap *map, uint32_t vertex)
{
    if (!map->keys)
        return NULL;
    size_t place = vertex_map_place(map, vertex);
    return map->keys[place] == vertex ? &map->values[place] : NULL;
}

/* Empties it, and makes room for at least 2^bits / 2 vertices. False if the job has stopped. */
bool vertex_map_clear(VertexMap *map, int bits);

/* Adds the vertex, or replaces its value. */
bool vertex_map_put(VertexMap *map, uint32_t vertex, double value);

/* The same, but it keeps a value that is less. */
static inline bool vertex_map_lower(VertexMap *map, uint32_t vertex, double value)
{
    const double *old = vertex_map_find(map, vertex);
    return (old && *old <= value) || vertex_map_put(map, vertex, value);
}

/* The vertices of a small graph that is cut out of a large one. */
typedef struct Selection {
    uint32_t count;
    uint64_t *vertices; /* ascending */
    double *distances;
} Selection;

/*
 * Selects the vertices whose values, which are distances, do not exceed the bound. Each value is
 * then the vertex's place in the selection, for vertex_map_number. False if the job has stopped.
 */
bool vertex_map_select(const VertexMap *map, double bound, Workspace *host, Selection *selection);

/* NO_VERTEX if the vertex was not selected. */
static inline uint32_t vertex_map_number(const VertexMap *map, uint32_t vertex)
{
    const double *number = vertex_map_find(map, vertex);
    return number ? (uint32_t)*number : NO_VERTEX;
}
