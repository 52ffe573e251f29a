/*
 * What a sweep of the Gibbs sampler works on, laid out as in ezLDA (Wang, Liu, Gaihre and Yu,
 * 2023). W counts each word's tokens by topic, and D each document's. Both stay frozen while the
 * topics are drawn, so no draw depends on another, or on the chunk or device that makes it.
 */
#pragma once

#include "common/portable.h"

/* A run of one word's tokens. */
typedef struct Piece {
    uint32_t word;
    uint32_t first; /* in its chunk */
    uint32_t count;
    uint32_t serial; /* the place of its first token, if the whole corpus were sorted by word */
} Piece;

/* Four entries of a row of D, each a count above a topic. Zeros fill the last. */
typedef struct __attribute__((aligned(16))) Quad {
    uint32_t entries[4];
} Quad;

typedef struct __attribute__((aligned(16))) DocumentRow {
    uint32_t first_place;
    uint32_t length;
    uint32_t first_quad;
    uint32_t quads; /* in use */
} DocumentRow;

/* Some documents, with their tokens sorted by word. Those with dense rows thus come first. */
typedef struct TokenChunk {
    uint32_t token_count;
    uint32_t document_count;
    uint32_t piece_count;
    uint32_t large_piece_count; /* words come by falling frequency, so these are about the first */
    Piece *pieces;
    DocumentRow *rows;
    uint32_t *places;    /* the inverted index: where each document's tokens are */
    uint32_t *documents; /* these two are for each token */
    uint16_t *topics;
} TokenChunk;

/*
 * The hybrid W, in one array of 32-bit cells. A sparse row lists its tokens' topics, each at the
 * place of its serial number. Chunks fill different places, so adding cells joins their lists too.
 */
typedef struct WordCounts {
    uint32_t *totals; /* for each topic */
    uint32_t *dense;
    uint16_t *sparse;
} WordCounts;

/* A word's three greatest weights, and the topics of the first two. */
typedef struct WordSummary {
    float scale;
    uint32_t weights[3];
    uint16_t topics[2];
} WordSummary;

/* For each topic. */
typedef struct TopicTerms {
    uint32_t *alpha;            /* in fixed point; it begins the block, and so is aligned */
    float *inverse;             /* 1 / (tokens + V beta) */
    float *inverse_without_own; /* the same with one token fewer */
} TopicTerms;

#define TERMS_PER_TOPIC 3
#define COUNT_BUCKETS 304

/* What a device adds up in one sweep. */
typedef struct Tally {
    int64_t likelihood; /* in fixed point */
    int64_t skipped_tokens;
} Tally;

typedef struct Sweep {
    uint32_t topic_count;
    uint32_t topic_bits;
    uint32_t word_count;
    uint32_t dense_words;
    uint32_t dense_tokens;
    uint32_t emptiest_topics[3]; /* the likeliest for a word that no topic has */
    float beta;
    double alpha_sum;
    uint64_t seed;
    uint32_t part; /* a sweep may be made in parts, with the counts rebuilt after each */
    uint32_t parts;
    bool skips;
    bool balances;
    bool tallies_words;
    bool tallies_documents;

    const uint32_t *word_starts; /* serial numbers, with one for the end */
    WordCounts counts;
    WordCounts next;
    TopicTerms terms;
    WordSummary *summaries;
    Tally *tally;
    uint32_t *histogram; /* for each topic, how many documents have a count in each bucket */

    /* For the chunk at hand. */
    TokenChunk chunk;
    uint64_t *beside;
    Quad *quads;
} Sweep;

/* A row's quads are dealt into this many piles, which a GPU sums side by side. */
#define PILES 8

PORTABLE uint32_t pile_of_entry(uint32_t entry)
{
    return entry / 4 % PILES;
}

/*
 * Beside each token lie three topics: its own and its word's best two. D's counts replace them,
 * with the pile that holds its own. To leave room for that, the count of the second stops short.
 */
enum { BESIDE_OWN, BESIDE_FIRST, BESIDE_SECOND, BESIDE_BITS = 21, BESIDE_PILE_SHIFT = 61 };
#define MOST_OF_SECOND ((1U << (BESIDE_PILE_SHIFT - BESIDE_SECOND * BESIDE_BITS)) - 1)

/* Marks a token that this part of the sweep does not draw. */
#define BESIDE_RESTING ((uint64_t)1 << BESIDE_PILE_SHIFT)

PORTABLE uint64_t beside_pack(uint32_t own, uint32_t first, uint32_t second)
{
    return own | (uint64_t)first << BESIDE_BITS | (uint64_t)second << 2 * BESIDE_BITS;
}

PORTABLE uint32_t beside_field(uint64_t beside, int field)
{
    return (uint32_t)(beside >> field * BESIDE_BITS) &
           (field == BESIDE_SECOND ? MOST_OF_SECOND : (1U << BESIDE_BITS) - 1);
}

PORTABLE uint32_t beside_pile(uint64_t beside)
{
    return (uint32_t)(beside >> BESIDE_PILE_SHIFT);
}

PORTABLE uint64_t beside_counts(uint64_t topics, const uint32_t *document_counts, uint32_t own_pile)
{
    uint32_t second = document_counts[beside_field(topics, BESIDE_SECOND)];
    return beside_pack(document_counts[beside_field(topics, BESIDE_OWN)],
                       document_counts[beside_field(topics, BESIDE_FIRST)],
                       LESSER(second, MOST_OF_SECOND)) |
           (uint64_t)own_pile << BESIDE_PILE_SHIFT;
}

PORTABLE uint32_t *dense_row(const Sweep *sweep, const WordCounts *counts, uint32_t word)
{
    return counts->dense + (size_t)word * sweep->topic_count;
}

PORTABLE uint16_t *sparse_cell(const Sweep *sweep, const WordCounts *counts, uint32_t serial)
{
    return counts->sparse + (serial - sweep->dense_tokens);
}

PORTABLE uint32_t word_frequency(const Sweep *sweep, uint32_t word)
{
    return sweep->word_starts[word + 1] - sweep->word_starts[word];
}
