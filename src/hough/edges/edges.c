#include "engine/cpu.h"
#include "hough/edges/edge_steps.h"

EDGE_PASSES(DEFINE_CPU_PASS)

static bool find_ridges(Workspace *device, Canny *canny, size_t words)
{
    EdgeMap *map = &canny->map;
    size_t tiles = map->words_a_row * divide_up(map->height, WORD_PIXELS);
    canny->totals = ALLOCATE_ZEROED(device, uint64_t, 2 + tiles);
    map->ridges = ALLOCATE(device, uint32_t, 4 * words);
    if (!canny->totals || !map->ridges)
        return false;
    canny->peaks = canny->totals + 2;
    map->kept = map->ridges + words;
    map->ends = map->kept + words;
    canny->starts = map->ends + words;
    return RUN_PASS(device, raise_peaks, canny, words) &&
           RUN_PASS(device, mark_ridges, canny, words) &&
           workspace_accumulate(device, map->ends, words, &map->ridge_count);
}

bool edges_find_mapped(Site site, const Field *field, float contrast, Edges *edges, EdgeMap *map)
{
    Workspace *device = site.device;
    Canny canny = {*field, contrast,
                   .map = {field->width, field->height,
                           .words_a_row = (int32_t)divide_up(field->width, WORD_PIXELS)}};
    size_t words = (size_t)canny.map.words_a_row * field->height;
    if (!find_ridges(device, &canny, words))
        return false;
    size_t ridges = canny.map.ridge_count;
    canny.parents = ALLOCATE(device, uint64_t, ridges + 1);
    canny.keys = ALLOCATE(device, uint64_t, ridges);
    canny.order = ALLOCATE(device, uint32_t, ridges);
    canny.map.points = ALLOCATE(device, EdgePoint, ridges);
    canny.sorted = ALLOCATE(device, EdgePoint, ridges);
    uint64_t count = 0;
    bool done = canny.parents && canny.keys && canny.order && canny.map.points && canny.sorted &&
                RUN_PASS(device, plant_ridges, &canny, words) &&
                RUN_PASS(device, join_ridges, &canny, words) &&
                RUN_PASS(device, keep_edges, &canny, words) &&
                workspace_sort_pairs(device, canny.keys, canny.order, ridges, BEARING_KEY_BITS) &&
                RUN_PASS(device, list_edges, &canny, ridges) &&
                workspace_copy(device, &count, &canny.totals[1], sizeof count);
    RELEASE(device, canny.order, canny.keys, canny.parents, canny.totals);
    *edges = (Edges){canny.sorted, (uint32_t)count};
    *map = canny.map;
    return done;
}

void edge_map_release(Workspace *device, const EdgeMap *map)
{
    RELEASE(device, map->points, map->ridges);
}

bool edges_find(Site site, const Field *field, Edges *edges)
{
    EdgeMap map;
    if (!edges_find_mapped(site, field, USUAL_CONTRAST, edges, &map))
        return false;
    edge_map_release(site.device, &map);
    return true;
}
