/*
 * The data that a sweep of the Gibbs sampler works on (see sampler.h). W has the word-topic counts,
 * and D the document-topic counts.
 */
#pragma once

#include "common/portable.h"

/* A run of one word's tokens in a chunk, which is the unit of work for a block or a thread. */
typedef struct Piece {
    uint32_t word;
    uint32_t first; /* in its chunk */
    uint32_t count;
    uint32_t serial; /* its first token's position if the whole corpus were sorted by word */
} Piece;

/*
 * Four entries of a row of D, each with a count above a topic's bits. Zeros pad a row's last quad.
 */
typedef struct __attribute__((aligned(16))) Quad {
    uint32_t entries[4];
} Quad;

typedef struct __attribute__((aligned(16))) DocumentRow {
    uint32_t first_position;
    uint32_t length;
    uint32_t first_quad;
    uint32_t quads; /* in use */
} DocumentRow;

/* Some documents, with their tokens sorted by word. Words with dense rows therefore come first. */
typedef struct TokenChunk {
    uint32_t token_count;
    uint32_t document_count;
    uint32_t piece_count;
    uint32_t large_piece_count; /* roughly the first ones, as words come by falling frequency */
    Piece *pieces;
    DocumentRow *rows;
    uint32_t *positions; /* the inverted index: where each document's tokens are */
    uint32_t *documents; /* for each token, as `topics` is */
    uint16_t *topics;
} TokenChunk;

/*
 * The hybrid W, in one array of 32-bit cells. A frequent word has a dense row, with a count for
 * each topic. A rare word's sparse row lists its tokens' topics, by their serial numbers. Chunks
 * fill different parts of that list, so adding two arrays cell by cell merges both kinds of row.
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

/* What a draw needs to know about each topic. */
typedef struct TopicFactors {
    uint32_t *alpha;            /* in fixed point; first in the block, for aligned loads */
    float *inverse;             /* 1 / (tokens + V beta) */
    float *inverse_without_own; /* the same with one token fewer */
} TopicFactors;

#define FACTORS_PER_TOPIC 3
#define COUNT_BUCKETS 304

/* The sums that a device makes during one sweep. */
typedef struct SweepSums {
    int64_t likelihood; /* in fixed point */
    int64_t skipped_tokens;
} SweepSums;

typedef struct Sweep {
    uint32_t topic_count;
    uint32_t topic_bits;
    uint32_t word_count;
    uint32_t dense_words;
    uint32_t dense_tokens;
    /* Those with the fewest tokens, whose phi is greatest for a count of 0. */
    uint32_t smallest_topics[3];
    float beta;
    double alpha_sum;
    uint64_t seed;
    uint32_t part; /* a sweep may be made in parts, with the counts rebuilt after each */
    uint32_t parts;
    bool skips;
    bool balances;
    bool measures_words;
    bool measures_documents;

    const uint32_t *word_starts; /* each word's first serial number, and the end */
    WordCounts counts;
    WordCounts next;
    TopicFactors factors;
    WordSummary *summaries;
    SweepSums *sums;
    uint32_t *histogram; /* for each topic, how many documents have a count in each bucket */

    /* For the chunk at hand. */
    TokenChunk chunk;
    uint64_t *tags;
    Quad *quads;
} Sweep;

/*
 * A row's quads are striped: quad i is in stripe i % STRIPES. A GPU sums the stripes side by side.
 */
#define STRIPES 8

PORTABLE uint32_t stripe_of_entry(uint32_t entry)
{
    return entry / 4 % STRIPES;
}

/*
 * Each token has a tag of 64 bits, so that many draws need not read their document's row. At first
 * it holds three topics: the token's own, and its word's best two. Rebuilding D replaces each by
 * its count in the document, and adds the stripe that holds the token's own topic. To leave room
 * for that, the last count has fewer bits, and saturates at MAX_SECOND_COUNT.
 */
enum { TAG_OWN, TAG_FIRST, TAG_SECOND, TAG_FIELD_BITS = 21, TAG_STRIPE_SHIFT = 61 };
#define MAX_SECOND_COUNT ((1U << (TAG_STRIPE_SHIFT - TAG_SECOND * TAG_FIELD_BITS)) - 1)

/* Marks a token that this part of the sweep does not draw. */
#define TAG_NOT_DRAWN ((uint64_t)1 << TAG_STRIPE_SHIFT)

PORTABLE uint64_t tag_pack(uint32_t own, uint32_t first, uint32_t second)
{
    return own | (uint64_t)first << TAG_FIELD_BITS | (uint64_t)second << 2 * TAG_FIELD_BITS;
}

PORTABLE uint32_t tag_field(uint64_t tag, int field)
{
    return (uint32_t)(tag >> field * TAG_FIELD_BITS) &
           (field == TAG_SECOND ? MAX_SECOND_COUNT : (1U << TAG_FIELD_BITS) - 1);
}

PORTABLE uint32_t tag_stripe(uint64_t tag)
{
    return (uint32_t)(tag >> TAG_STRIPE_SHIFT);
}

PORTABLE uint64_t tag_with_counts(uint64_t topics, const uint32_t *document_counts,
                                  uint32_t own_stripe)
{
    uint32_t second = document_counts[tag_field(topics, TAG_SECOND)];
    return tag_pack(document_counts[tag_field(topics, TAG_OWN)],
                    document_counts[tag_field(topics, TAG_FIRST)],
                    LESSER(second, MAX_SECOND_COUNT)) |
           (uint64_t)own_stripe << TAG_STRIPE_SHIFT;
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
