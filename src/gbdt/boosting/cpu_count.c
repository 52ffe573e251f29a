/*
 * Counting rows into a histogram on the CPU. A whole histogram is larger than the first-level
 * cache, so rows are gathered in batches, and each batch is counted a few columns at a time.
 */
#include "gbdt/boosting/cpu_level.h"

#define BATCH_ROWS 1024
#define ROWS_AHEAD 16
#define ROWS_PER_FETCH 8
#define WORD_COLUMNS 4

/* Without padding, a row's words would all compete for one set of the cache. */
#define PADDING_ROWS 16

typedef int64_t SumVector __attribute__((vector_size(16), may_alias));

typedef struct RowList {
    size_t count;
    uint32_t rows[BATCH_ROWS];
} RowList;

typedef struct Gathered {
    size_t count;
    Gradient gradients[BATCH_ROWS];
    uint8_t words[COLUMNS_PER_BLOCK / WORD_COLUMNS][BATCH_ROWS + PADDING_ROWS][WORD_COLUMNS];
} Gathered;

/* A walk over some of a node's rows. */
typedef struct Cursor {
    const HistogramLevel *level;
    const Tiles *tiles;
    uint32_t node;
    size_t next_tile;
    ListRange piece;
    size_t to_skip;
    size_t to_take;
} Cursor;

PORTABLE void list_rows(Cursor *cursor, RowList *list)
{
    const uint32_t *order = cursor->level->order;
    ListRange *piece = &cursor->piece;
    size_t wanted = LESSER(cursor->to_take, BATCH_ROWS);
    cursor->to_take -= wanted;
    for (list->count = 0; list->count < wanted;) {
        if (piece->begin == piece->end) {
            *piece = piece_of(cursor->level, cursor->tiles, cursor->next_tile++, cursor->node);
            size_t skipped = LESSER(cursor->to_skip, piece->end - piece->begin);
            piece->begin += skipped;
            cursor->to_skip -= skipped;
        }
        uint32_t count = LESSER(wanted - list->count, piece->end - piece->begin);
        const size_t begin = piece->begin;
        uint32_t *rows = list->rows + list->count;
        for (size_t i = 0; i < count; i++)
            rows[i] = order ? order[begin + i] : begin + i;
        piece->begin += count;
        list->count += count;
    }
}

typedef struct Source {
    const Gradient *gradients;
    const uint8_t *by_row; /* from the block's first column */
    size_t row_bytes;
} Source;

/* Rows that were not sampled are left out. */
PORTABLE void gather(Source source, const RowList *list, size_t word_count, Gathered *gathered)
{
    size_t kept = 0;
    for (size_t i = 0, count = list->count; i < count; i++) {
        size_t ahead = list->rows[LESSER(i + ROWS_AHEAD, count - 1)];
        __builtin_prefetch(source.by_row + ahead * source.row_bytes);
        __builtin_prefetch(source.gradients + ahead);
        const uint8_t *bins = source.by_row + list->rows[i] * source.row_bytes;
        Gradient gradient = gathered->gradients[kept] = source.gradients[list->rows[i]];
#pragma GCC unroll 8
        for (size_t word = 0; word < COLUMNS_PER_BLOCK / WORD_COLUMNS; word++)
            if (word < word_count)
                memcpy(gathered->words[word][kept], bins + word * WORD_COLUMNS, WORD_COLUMNS);
        kept += gradient.fixed.h != 0;
    }
    gathered->count = kept;
}

PORTABLE void add_row(const Gathered *gathered, size_t word, size_t row, size_t width,
                      SumVector *const *slots)
{
    SumVector gradient = {gathered->gradients[row].fixed.g, gathered->gradients[row].fixed.h};
    for (size_t i = 0; i < width; i++)
        slots[i][gathered->words[word][row][i]] += gradient;
}

/* Meanwhile it fetches some of the next batch, so that memory and arithmetic overlap. */
PORTABLE void count_word(const Gathered *gathered, size_t word, size_t width,
                         const BinColumn *columns, Sum *histogram, Source source,
                         const RowList *next)
{
    SumVector *slots[WORD_COLUMNS];
    for (size_t i = 0; i < width; i++)
        slots[i] = (SumVector *)histogram + columns[i].first_slot;
    const uint32_t *fetched = next->rows + word * (BATCH_ROWS / ROWS_PER_FETCH);
    const uint32_t *end = next->rows + next->count;
    size_t count = gathered->count;
    size_t row = 0;
    for (; row + ROWS_PER_FETCH <= count; row += ROWS_PER_FETCH) {
        if (fetched < end) {
            __builtin_prefetch(source.by_row + *fetched * source.row_bytes, 0, 2);
            __builtin_prefetch(source.gradients + *fetched++, 0, 2);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < ROWS_PER_FETCH; i++)
            add_row(gathered, word, row + i, width, slots);
    }
    for (; row < count; row++)
        add_row(gathered, word, row, width, slots);
}

VECTORIZED void count_rows(const HistogramLevel *level, const Tiles *tiles, uint32_t node,
                           Range items, Range columns, Sum *histogram)
{
    Source source = {level->gradients, level->bins.by_row + columns.begin, level->bins.row_bytes};
    Cursor cursor = {level, tiles, node, .to_skip = items.begin,
                     .to_take = items.end - items.begin};
    size_t column_count = columns.end - columns.begin;
    size_t word_count = divide_up(column_count, WORD_COLUMNS);
    RowList list;
    Gathered gathered;
    for (list_rows(&cursor, &list); list.count > 0;) {
        gather(source, &list, word_count, &gathered);
        list_rows(&cursor, &list);
        for (size_t word = 0; word < word_count; word++) {
            const BinColumn *own = level->bins.columns + columns.begin + word * WORD_COLUMNS;
            size_t width = column_count - word * WORD_COLUMNS;
            /* Each width gets a loop of its own. */
            if (width >= WORD_COLUMNS)
                count_word(&gathered, word, WORD_COLUMNS, own, histogram, source, &list);
            else if (width == 3)
                count_word(&gathered, word, 3, own, histogram, source, &list);
            else if (width == 2)
                count_word(&gathered, word, 2, own, histogram, source, &list);
            else
                count_word(&gathered, word, 1, own, histogram, source, &list);
        }
    }
}
