/* The steps of Canny's method (see edges.h). Most take one word of a row's pixels. */
#pragma once

#include "common/atomics.h"
#include "engine/pass.h"
#include "hough/edges/edges.h"

#define HIGH_OVER_LOW 2 /* Canny advises 2 to 3 */

/* The strongest edges have these shares of the longest gradient nearby, and of that anywhere. */
#define SHARE_OF_NEAR 0.25F
#define SHARE_OF_ALL 0.06F

/* Texture alone passes this multiple of its gradients' geometric mean at a tenth of its pixels. */
#define OVER_TEXTURE 2

/* A key that sorts after every bearing. */
#define NO_BEARING BEARINGS_PER_TURN
#define BEARING_KEY_BITS 17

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
    int32_t x = (int32_t)index % map->words_per_row * WORD_PIXELS;
    PixelWord word = {x, (int32_t)index / map->words_per_row, LESSER(WORD_PIXELS, map->width - x)};
    return word;
}

PORTABLE uint32_t first_ridge(const EdgeMap *map, size_t word)
{
    return map->ends[word] - count_bits(map->ridges[word]);
}

PORTABLE CannyTile *tile_of(const Canny *canny, PixelWord word)
{
    return &canny->tiles[word.y / WORD_PIXELS * canny->map.words_per_row + word.x / WORD_PIXELS];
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
    int32_t columns = canny->map.words_per_row;
    int32_t rows = (int32_t)divide_up(canny->map.height, WORD_PIXELS);
    uint64_t near = 0;
    for (int32_t dy = -1; dy <= 1; dy++)
        for (int32_t dx = -1; dx <= 1; dx++) {
            uint64_t maximum = canny
                                   ->tiles[clamp_index(word.y / WORD_PIXELS + dy, rows) * columns +
                                           clamp_index(word.x / WORD_PIXELS + dx, columns)]
                                   .maximum;
            near = GREATER(near, maximum);
        }
    float by_near = SHARE_OF_NEAR * sqrtf((float)(int32_t)near);
    float by_all = SHARE_OF_ALL * sqrtf((float)(int32_t)*canny->maximum);
    float by_strongest = GREATER(by_near, by_all);
    if (canny->kind == STRONGEST_EDGES)
        return by_strongest;
    int32_t tall = LESSER(WORD_PIXELS, canny->map.height - word.y / WORD_PIXELS * WORD_PIXELS);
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

/*
 * Finds the root, with path halving. That is safe among threads, because whatever they do, a node's
 * parent is a lesser node of the same tree.
 */
PORTABLE uint64_t root_of(uint64_t *parents, uint64_t node)
{
    while (node > 0) {
        uint64_t parent = atomic_peek64(&parents[node]);
        if (parent == node || parent == 0)
            return parent;
        uint64_t above = atomic_peek64(&parents[parent]);
        if (above != parent)
            atomic_put64(&parents[node], above);
        node = above;
    }
    return 0;
}

PORTABLE void unite(uint64_t *parents, uint64_t a, uint64_t b)
{
    for (;;) {
        a = root_of(parents, a);
        b = root_of(parents, b);
        uint64_t greater = GREATER(a, b);
        if (a == b || atomic_swap_if64(&parents[greater], greater, LESSER(a, b)) == greater)
            return;
    }
}

/* Only weak ridges look at their neighbours, since the strong ones already share a root. */
PORTABLE void join_ridges(const Canny *canny, Span words)
{
    FOR_EACH_IN_SPAN (index, words) {
        const EdgeMap *map = &canny->map;
        PixelWord word = word_at(map, index);
        for (uint32_t bits = map->ridges[index] & ~canny->strong[index]; bits; bits &= bits - 1) {
            int32_t x = word.x + lowest_bit(bits);
            int32_t ridge = ridge_among(map, map->ridges, x, word.y);
            for (int32_t i = 0; i < 9; i++) {
                int32_t other = ridge_among(map, map->ridges, x + i % 3 - 1, word.y + i / 3 - 1);
                if (other >= 0 && other != ridge)
                    unite(canny->parents, ridge + 1, other + 1);
            }
        }
    }
}

/* Keeps the ridges that are connected to a strong one, and returns how many. */
PORTABLE int keep_edges_of_word(const Canny *canny, size_t index)
{
    PixelWord word = word_at(&canny->map, index);
    uint32_t ridge = first_ridge(&canny->map, index);
    uint32_t kept = 0;
    for (uint32_t bits = canny->map.ridges[index]; bits; bits &= bits - 1, ridge++) {
        EdgePoint point = {{0, 0}, 0, 0};
        if (root_of(canny->parents, ridge + 1) == 0) {
            point = edge_point_at(&canny->field, word.x + lowest_bit(bits), word.y);
            kept |= 1U << lowest_bit(bits);
        }
        canny->map.points[ridge] = point;
    }
    canny->map.kept[index] = kept;
    return count_bits(kept);
}

PORTABLE void keep_edges(const Canny *canny, Span words)
{
    int64_t count = 0;
    FOR_EACH_IN_SPAN (index, words)
        count += keep_edges_of_word(canny, index);
    atomic_add_together(canny->edge_count, count);
}

PORTABLE void key_edges(const EdgeSort *sort, size_t ridge)
{
    sort->order[ridge] = (uint32_t)ridge;
    sort->keys[ridge] = sort->points[ridge].strength ? sort->points[ridge].bearing : NO_BEARING;
}

PORTABLE void list_edges(const EdgeSort *sort, size_t place)
{
    sort->sorted[place] = sort->points[sort->order[place]];
}

/*
 * Tasks are small, because a word can be much work and a small picture has few. keep_edges adds up
 * its count by whole warps.
 */
#define WORDS_PER_TASK 512

#define EDGE_PASSES(PASS)                                                                          \
    PASS(INDEX, measure_tiles, Canny)                                                              \
    PASS(SPAN, suppress_non_maxima, Canny, WORDS_PER_TASK, 1)                                      \
    PASS(INDEX, init_ridge_forest, Canny)                                                          \
    PASS(SPAN, join_ridges, Canny, WORDS_PER_TASK, 1)                                              \
    PASS(SPAN, keep_edges, Canny, WORDS_PER_TASK, 0)                                               \
    PASS(INDEX, key_edges, EdgeSort)                                                               \
    PASS(INDEX, list_edges, EdgeSort)
EDGE_PASSES(DECLARE_PASS)
