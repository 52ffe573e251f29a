/* From an array as PostgreSQL stores it to one number a cell, for both devices. */
#pragma once

#include "engine/pass.h"
#include "poisson/parameters.h"
#include "poisson/solve.h"

typedef struct Spread {
    const Chunk *chunks;
    uint32_t words_per_chunk; /* in all but the last */
    uint32_t first_word;
    ArrayLayout layout;
    uint32_t *elements_through; /* for each word of the bitmap, the elements up to its end */
    double for_null;
    NoData nodata;
    double *cells;
    uint8_t *roles; /* optional */
} Spread;

PORTABLE Value stored_word(const Spread *spread, uint32_t number)
{
    uint32_t word = spread->first_word + number;
    return spread->chunks[word / spread->words_per_chunk].values[word % spread->words_per_chunk];
}

PORTABLE uint64_t bitmap_word(const Spread *spread, uint32_t number)
{
    uint64_t bits = (uint64_t)stored_word(spread, number).integer;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    bits = __builtin_bswap64(bits);
#endif
    return bits;
}

PORTABLE uint32_t count_bits64(uint64_t bits)
{
    return count_bits((uint32_t)bits) + count_bits((uint32_t)(bits >> 32));
}

PORTABLE void count_elements(const Spread *spread, size_t word)
{
    spread->elements_through[word] = count_bits64(bitmap_word(spread, (uint32_t)word));
}

/* Past the last element for a NULL. */
PORTABLE uint32_t element_of_cell(const Spread *spread, uint32_t cell)
{
    if (spread->layout.bitmap_words == 0)
        return cell;
    uint64_t from_here = bitmap_word(spread, cell / CELLS_PER_WORD) >> cell % CELLS_PER_WORD;
    return from_here & 1 ? spread->elements_through[cell / CELLS_PER_WORD] - count_bits64(from_here)
                         : UINT32_MAX;
}

PORTABLE void spread_cell(const Spread *spread, size_t cell)
{
    uint32_t element = element_of_cell(spread, (uint32_t)cell);
    bool is_known = element < spread->layout.elements;
    double number = is_known ? stored_word(spread, spread->layout.bitmap_words + element).real : 0;
    is_known = is_known && !is_nodata(spread->nodata, number);
    spread->cells[cell] = is_known ? number : spread->for_null;
    if (spread->roles)
        spread->roles[cell] = is_known ? ROLE_FIXED : ROLE_FREE;
}

#define SPREAD_PASSES(PASS)                                                                        \
    PASS(INDEX, count_elements, Spread)                                                            \
    PASS(INDEX, spread_cell, Spread)
SPREAD_PASSES(DECLARE_PASS)
