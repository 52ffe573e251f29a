#include "engine/cpu.h"
#include "hough/edges/edge_steps.h"

EDGE_PASSES(DEFINE_CPU_PASS)

static bool find_ridges(Workspace *device, Canny *canny, size_t words)
{
    EdgeMap *map = &canny->map;
    size_t tiles = map->words_per_row * divide_up(map->height, WORD_PIXELS);
    canny->maximum = ALLOCATE_ZEROED(device, uint64_t, 2 + 2 * tiles);
    map->ridges = ALLOCATE(device, uint32_t, 4 * words);
    if (!canny->maximum || !map->ridges)
        return false;
    canny->edge_count = (int64_t *)canny->maximum + 1;
    canny->tiles = (CannyTile *)(canny->maximum + 2);
    map->kept = map->ridges + words;
    map->ends = map->kept + words;
    canny->strong = map->ends + words;
    return RUN_PASS(device, measure_tiles, canny, words) &&
           RUN_PASS(device, suppress_non_maxima, canny, words) &&
           workspace_accumulate(device, map->ends, words, &map->ridge_count);
}

bool edge_map_find(Workspace *device, const GradientField *field, EdgeKind kind, EdgeMap *map)
{
    Canny canny = {*field, kind,
                   .map = {field->width, field->height,
                           .words_per_row = (int32_t)divide_up(field->width, WORD_PIXELS)}};
    size_t words = (size_t)canny.map.words_per_row * field->height;
    if (!find_ridges(device, &canny, words))
        return false;
    size_t ridges = canny.map.ridge_count;
    canny.parents = ALLOCATE(device, uint64_t, ridges + 1);
    canny.map.points = ALLOCATE(device, EdgePoint, ridges);
    int64_t count = 0;
    bool done = canny.parents && canny.map.points &&
                RUN_PASS(device, init_ridge_forest, &canny, words) &&
                RUN_PASS(device, join_ridges, &canny, words) &&
                RUN_PASS(device, keep_edges, &canny, words) &&
                workspace_copy(device, &count, canny.edge_count, sizeof count);
    RELEASE(device, canny.parents, canny.maximum);
    *map = canny.map;
    map->edge_count = (uint32_t)count;
    return done;
}

bool edges_find(Workspaces spaces, const GradientField *field, Edges *edges)
{
    Workspace *device = spaces.device;
    EdgeMap map;
    if (!edge_map_find(device, field, STRONGEST_EDGES, &map))
        return false;
    EdgeSort sort = {map.points, ALLOCATE(device, uint64_t, map.ridge_count),
                     ALLOCATE(device, uint32_t, map.ridge_count),
                     ALLOCATE(device, EdgePoint, map.edge_count)};
    bool done =
        sort.keys && sort.order && sort.sorted &&
        RUN_PASS(device, key_edges, &sort, map.ridge_count) &&
        workspace_sort_pairs(device, sort.keys, sort.order, map.ridge_count, BEARING_KEY_BITS) &&
        RUN_PASS(device, list_edges, &sort, map.edge_count);
    RELEASE(device, sort.order, sort.keys, map.points, map.ridges);
    *edges = (Edges){sort.sorted, map.edge_count};
    return done;
}
