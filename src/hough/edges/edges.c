#include "engine/cpu.h"
#include "hough/edges/edge_steps.h"

EDGE_PASSES(DEFINE_CPU_PASS)

bool edge_map_find(Workspace *device, const GradientField *field, EdgeKind kind, EdgeMap *map)
{
    size_t columns = divide_up(field->width, WORD_BITS);
    size_t words = columns * field->height;
    size_t tiles = columns * divide_up(field->height, WORD_BITS);
    uint64_t *sums = ALLOCATE_ZEROED(device, uint64_t, 2 + 2 * tiles);
    uint32_t *bits = ALLOCATE(device, uint32_t, 3 * words);
    if (!sums || !bits)
        return false;
    *map = (EdgeMap){field->width, field->height, (int32_t)columns, .ridges = bits,
                     .ends = bits + words};
    Canny canny = {*field,
                   kind,
                   *map,
                   .maximum = sums,
                   .edge_count = (int64_t *)sums + 1,
                   .tiles = (CannyTile *)(sums + 2),
                   .strong = bits + 2 * words};
    if (!RUN_PASS(device, measure_tiles, &canny, words) ||
        !RUN_PASS(device, suppress_non_maxima, &canny, words) ||
        !workspace_accumulate(device, map->ends, words, &map->ridge_count))
        return false;
    canny.parents = ALLOCATE(device, uint64_t, map->ridge_count + 1);
    canny.map.points = map->points = ALLOCATE(device, EdgePoint, map->ridge_count);
    int64_t count = 0;
    bool done = canny.parents && map->points &&
                RUN_PASS(device, init_ridge_forest, &canny, words) &&
                RUN_PASS(device, join_ridges, &canny, words) &&
                RUN_PASS(device, keep_edges, &canny, words) &&
                workspace_copy(device, &count, canny.edge_count, sizeof count);
    RELEASE(device, canny.parents, sums);
    map->edge_count = (uint32_t)count;
    return done;
}

bool edges_find(Workspace *device, const GradientField *field, Edges *edges)
{
    EdgeMap map;
    if (!edge_map_find(device, field, STRONGEST_EDGES, &map))
        return false;
    EdgeSort sort = {map.points, ALLOCATE(device, uint64_t, map.ridge_count),
                     ALLOCATE(device, uint32_t, map.ridge_count),
                     ALLOCATE(device, EdgePoint, map.edge_count)};
    bool done = sort.keys && sort.order && sort.sorted &&
                RUN_PASS(device, key_edges, &sort, map.ridge_count) &&
                workspace_sort_pairs(device, sort.keys, sort.order, map.ridge_count,
                                     bit_length(BEARINGS_PER_TURN)) &&
                RUN_PASS(device, list_edges, &sort, map.edge_count);
    RELEASE(device, sort.order, sort.keys, map.points, map.ridges);
    *edges = (Edges){sort.sorted, map.edge_count};
    return done;
}
