/* The steps of Canny's method (see edges.h). Most take one word of a row's pixels. */
#pragma once

#include "common/union_find.h"
#include "hough/edges/edges.h"

#define HIGH_OVER_LOW 2 /* Canny advises 2 to 3 */

/* The strongest edges are not faint beside any nearby, nor under this share of the steepest. */
#define SHARE_OF_ALL 0.06F

/* Texture alone passes this multiple of its gradients' geometric mean at a tenth of its pixels. */
#define OVER_TEXTURE 2

/* A square that is one word wide. */
typedef struct CannyTile {
    uint64_t maximum; /* of its squared gradients */
    int64_t logs;     /* their sum_of_logs, if distinct edges are wanted */
} CannyTile;

typedef struct Canny {
    GradientField field;
    EdgeKind kind;
    EdgeMap map;
    uint64_t *maximum; /* the greatest squared gradient in the picture */
    int64_t *edge_count;
    CannyTile *tiles;
    uint32_t *strong; /* a bit for each pixel that passes the high threshold */
    /* The union-find forest. Ridge i is node i + 1, and every strong ridge is a child of node 0. */
    uint64_t *parents;
} Canny;

typedef struct EdgeSort {
    const EdgePoint *points; /* by ridge */
    uint64_t *keys;
    uint32_t *order;
    EdgePoint *sorted;
} EdgeSort;

typedef struct PixelWord {
    int32_t x;
    int32_t y;
    int32_t pixels;
} PixelWord;

PORTABLE PixelWord word_at(const EdgeMap *map, size_t index)
{
    int32_t x = (int32_t)index % map->words_per_row * WORD_BITS;
    PixelWord word = {x, (int32_t)index / map->words_per_row, LESSER(WORD_BITS, map->width - x)};
    return word;
}

PORTABLE CannyTile *tile_of(const Canny *canny, PixelWord word)
{
    return &canny->tiles[word.y / WORD_BITS * canny->map.words_per_row + word.x / WORD_BITS];
}

PORTABLE void measure_tiles(const Canny *canny, size_t index)
{
    PixelWord word = word_at(&canny->map, index);
    const Gradient *gradients = &canny->field.gradients[word.y * canny->field.width + word.x];
    CannyTile *tile = tile_of(canny, word);
    if (canny->kind == DISTINCT_EDGES)
        atomic_add64(&tile->logs, sum_of_logs(&canny->field, gradients, word.pixels));
    int32_t maximum = 0;
    for (int32_t i = 0; i < word.pixels; i++)
        maximum = GREATER(maximum, gradient_square(gradients[i]));
    atomic_raise64(&tile->maximum, maximum);
    atomic_raise64(canny->maximum, maximum);
}

PORTABLE float high_threshold(const Canny *canny, PixelWord word)
{
    uint64_t near = 0;
    for (int32_t i = 0; i < 9; i++) {
        PixelWord other = {clamp_index(word.x + (i % 3 - 1) * WORD_BITS, canny->map.width),
                           clamp_index(word.y + (i / 3 - 1) * WORD_BITS, canny->map.height), 0};
        near = GREATER(near, tile_of(canny, other)->maximum);
    }
    float by_near = FAINT_SHARE * sqrtf((float)(int32_t)near);
    float by_all = SHARE_OF_ALL * sqrtf((float)(int32_t)*canny->maximum);
    float by_strongest = GREATER(by_near, by_all);
    if (canny->kind == STRONGEST_EDGES)
        return by_strongest;
    int32_t tall = LESSER(WORD_BITS, canny->map.height - word.y / WORD_BITS * WORD_BITS);
    float by_texture = HIGH_OVER_LOW * OVER_TEXTURE *
                       geometric_mean(tile_of(canny, word)->logs, word.pixels * tall);
    return LESSER(by_strongest, by_texture);
}

PORTABLE void suppress_non_maxima(const Canny *canny, Span words)
{
    FOR_EACH_IN_SPAN (index, words) {
        PixelWord word = word_at(&canny->map, index);
        const Gradient *gradients = &canny->field.gradients[word.y * canny->field.width + word.x];
        float high = high_threshold(canny, word);
        high = GREATER(high, HIGH_OVER_FLOOR * (float)canny->field.floor);
        float low = GREATER(LOW_OVER_FLOOR * (float)canny->field.floor, high / HIGH_OVER_LOW);
        uint32_t steep = steep_pixels(gradients, word.pixels, low);
        uint32_t ridges = 0;
        uint32_t strong = 0;
        for (; steep; steep &= steep - 1) {
            int32_t i = lowest_bit(steep);
            ridges |= (uint32_t)is_ridge(&canny->field, word.x + i, word.y) << i;
            strong |= (uint32_t)((float)gradient_square(gradients[i]) >= high * high) << i;
        }
        canny->map.ridges[index] = ridges;
        canny->map.ends[index] = count_bits(ridges);
        canny->strong[index] = strong;
    }
}

PORTABLE void init_ridge_forest(const Canny *canny, size_t index)
{
    if (index == 0)
        canny->parents[0] = 0;
    uint32_t node = first_ridge(&canny->map, index) + 1;
    for (uint32_t bits = canny->map.ridges[index]; bits; bits &= bits - 1, node++)
        canny->parents[node] = canny->strong[index] >> lowest_bit(bits) & 1 ? 0 : node;
}

/* The node of a pixel's ridge, or 0 if it is none. */
PORTABLE uint32_t node_at(const EdgeMap *map, int32_t x, int32_t y)
{
    if ((uint32_t)x >= (uint32_t)map->width || (uint32_t)y >= (uint32_t)map->height)
        return 0;
    uint32_t word = y * map->words_per_row + (uint32_t)x / WORD_BITS;
    uint32_t bits = map->ridges[word] >> (uint32_t)x % WORD_BITS;
    return bits & 1 ? map->ends[word] - count_bits(bits) + 1 : 0;
}

/* Only weak ridges look at their neighbours, since the strong ones already share a root. */
PORTABLE void join_ridges(const Canny *canny, Span words)
{
    const EdgeMap *map = &canny->map;
    FOR_EACH_IN_SPAN (index, words) {
        PixelWord word = word_at(map, index);
        for (uint32_t bits = map->ridges[index] & ~canny->strong[index]; bits; bits &= bits - 1) {
            int32_t x = word.x + lowest_bit(bits);
            uint32_t node = node_at(map, x, word.y);
            for (int32_t i = 0; i < 9; i++) {
                uint32_t other = node_at(map, x + i % 3 - 1, word.y + i / 3 - 1);
                if (other && other != node)
                    unite_sets(canny->parents, node, other);
            }
        }
    }
}

/* Keeps the ridges that are connected to a strong one. It adds up its count by whole warps. */
PORTABLE void keep_edges(const Canny *canny, Span words)
{
    int64_t count = 0;
    FOR_EACH_IN_SPAN (index, words) {
        PixelWord word = word_at(&canny->map, index);
        uint32_t ridge = first_ridge(&canny->map, index);
        for (uint32_t bits = canny->map.ridges[index]; bits; bits &= bits - 1, ridge++) {
            EdgePoint point = {{0, 0}, 0, 0};
            if (find_root(canny->parents, ridge + 1) == 0)
                point = edge_point_at(&canny->field, word.x + lowest_bit(bits), word.y);
            canny->map.points[ridge] = point;
            count += point.strength > 0;
        }
    }
    atomic_add_together(canny->edge_count, count);
}

/* Ridges that are no edges sort after every bearing. */
PORTABLE void key_edges(const EdgeSort *sort, size_t ridge)
{
    sort->order[ridge] = (uint32_t)ridge;
    sort->keys[ridge] =
        sort->points[ridge].strength ? sort->points[ridge].bearing : BEARINGS_PER_TURN;
}

PORTABLE void list_edges(const EdgeSort *sort, size_t place)
{
    sort->sorted[place] = sort->points[sort->order[place]];
}

#define EDGE_PASSES(PASS)                                                                          \
    PASS(INDEX, measure_tiles, Canny)                                                              \
    PASS(SPAN, suppress_non_maxima, Canny, CPU_GRAIN / WORD_BITS, 1)                               \
    PASS(INDEX, init_ridge_forest, Canny)                                                          \
    PASS(SPAN, join_ridges, Canny, CPU_GRAIN / WORD_BITS, 1)                                       \
    PASS(SPAN, keep_edges, Canny, CPU_GRAIN / WORD_BITS, 0)                                        \
    PASS(INDEX, key_edges, EdgeSort)                                                               \
    PASS(INDEX, list_edges, EdgeSort)
EDGE_PASSES(DECLARE_PASS)
