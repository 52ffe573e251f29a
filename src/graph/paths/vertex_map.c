#include "graph/paths/vertex_map.h"

bool vertex_map_clear(VertexMap *map, int bits)
{
    if (bits > map->bits) {
        RELEASE(map->host, map->values);
        map->bits = bits;
        map->values = workspace_allocate(map->host, vertex_map_capacity(map) *
                                                        (sizeof *map->values + sizeof *map->keys));
    }
    if (!map->values)
        return false;
    map->keys = (uint32_t *)(map->values + vertex_map_capacity(map));
    memset(map->keys, 0xff, vertex_map_capacity(map) * sizeof *map->keys);
    map->count = 0;
    return true;
}

static bool grow(VertexMap *map)
{
    VertexMap larger = {.host = map->host};
    if (!vertex_map_clear(&larger, map->bits + 1))
        return false;
    for (size_t old = 0; old < vertex_map_capacity(map); old++) {
        if (map->keys[old] == NO_VERTEX)
            continue;
        size_t place = vertex_map_place(&larger, map->keys[old]);
        larger.keys[place] = map->keys[old];
        larger.values[place] = map->values[old];
    }
    larger.count = map->count;
    RELEASE(map->host, map->values);
    *map = larger;
    return true;
}

bool vertex_map_put(VertexMap *map, uint32_t vertex, double value)
{
    if (2 * map->count >= vertex_map_capacity(map) && !grow(map))
        return false;
    size_t place = vertex_map_place(map, vertex);
    map->count += map->keys[place] == NO_VERTEX;
    map->keys[place] = vertex;
    map->values[place] = value;
    return true;
}

bool vertex_map_select(const VertexMap *map, double bound, Workspace *host, Selection *selection)
{
    *selection =
        (Selection){0, ALLOCATE(host, uint64_t, map->count), ALLOCATE(host, double, map->count)};
    if (!selection->vertices || !selection->distances)
        return false;
    uint32_t all_bits = 1;
    for (size_t place = 0; place < vertex_map_capacity(map); place++) {
        if (map->keys[place] == NO_VERTEX)
            continue;
        all_bits |= map->keys[place];
        if (map->values[place] <= bound)
            selection->vertices[selection->count++] = map->keys[place];
        else
            map->values[place] = NO_VERTEX;
    }
    if (!workspace_sort_pairs(host, selection->vertices, NULL, selection->count,
                              bit_length(all_bits)))
        return false;
    for (uint32_t number = 0; number < selection->count; number++) {
        double *value = &map->values[vertex_map_place(map, selection->vertices[number])];
        selection->distances[number] = *value;
        *value = number;
    }
    return true;
}
