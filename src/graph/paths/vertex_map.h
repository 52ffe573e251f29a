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
    size_t place = vertex_map_place(map, vertex);
    return map->keys[place] == vertex ? &map->values[place] : NULL;
}

/* Empties it, and makes room for at least 2^bits / 2 vertices. False if the job has stopped. */
bool vertex_map_clear(VertexMap *map, int bits);

/* Adds the vertex, or replaces its value. */
bool vertex_map_put(VertexMap *map, uint32_t vertex, double value);
