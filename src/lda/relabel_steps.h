/* Sets, reads and changes tokens' topics from outside a sweep, on either device. */
#pragma once

#include "common/ordering.h"
#include "common/random.h"
#include "engine/pass.h"
#include "lda/draw.h"

#define ANY_TOPIC 0xffffU
#define ALWAYS UINT32_MAX

typedef struct TokenScatter {
    TokenChunk chunk;
    uint64_t first_token; /* the chunk's place in the corpus */
    uint64_t seed;
    uint32_t topic_count;
    const uint16_t *document_topics; /* where each starts, or ANY_TOPIC; NULL if all are that */
} TokenScatter;

/* Writes each token's document and first topic at its position. */
PORTABLE void scatter_tokens(const TokenScatter *scatter, Span span)
{
    const TokenChunk *chunk = &scatter->chunk;
    uint32_t next_document = 0;
    uint32_t end = 0;
    FOR_EACH_IN_SPAN (token, span) {
        if (token >= end) {
            BISECT(next_document, chunk->document_count, middle,
                   chunk->rows[middle].first_position <= token);
            const DocumentRow *row = &chunk->rows[next_document - 1];
            end = row->first_position + row->length;
        }
        uint32_t place = chunk->positions[token];
        uint32_t document = chunk->documents[place] = next_document - 1;
        uint32_t given = scatter->document_topics ? scatter->document_topics[document] : ANY_TOPIC;
        uint64_t bits = random_bits(scatter->seed, scatter->first_token + token);
        chunk->topics[place] =
            (uint16_t)(given == ANY_TOPIC ? point_within(bits, scatter->topic_count) : given);
    }
}

/*
 * A rule moves a word's tokens from one topic, or from any, to another. Each token draws a 32-bit
 * number, and follows the first of its topic's rules whose threshold is not below that.
 */
PORTABLE uint64_t rule_key(uint32_t from, uint32_t threshold, uint32_t to)
{
    return (uint64_t)from << 48 | (uint64_t)threshold << 16 | to;
}

typedef struct Relabelling {
    const uint32_t *rule_starts; /* for each word, and the end; NULL if nothing is relabelled */
    const uint64_t *rules;       /* each word's in rising order */
    const uint16_t *otherwise;   /* for each topic, where its tokens go that follow no rule */
} Relabelling;

typedef struct ChunkRelabelling {
    Relabelling relabelling;
    TokenChunk chunk;
    uint64_t seed;
} ChunkRelabelling;

/* Returns ANY_TOPIC if no rule applies. */
PORTABLE uint32_t follow_rules(const Relabelling *relabelling, uint32_t word, uint32_t from,
                               uint32_t drawn)
{
    const uint64_t *rules = relabelling->rules + relabelling->rule_starts[word];
    uint32_t count = relabelling->rule_starts[word + 1] - relabelling->rule_starts[word];
    uint32_t place = first_key_not_below(rules, count, rule_key(from, drawn, 0));
    return place < count && rules[place] >> 48 == from ? (uint16_t)rules[place] : ANY_TOPIC;
}

PORTABLE void relabel_tokens(const ChunkRelabelling *work, Span span)
{
    const TokenChunk *chunk = &work->chunk;
    uint32_t number = 0;
    Piece piece = {0, 0, 0, 0};
    FOR_EACH_IN_SPAN (token, span) {
        if (token >= piece.first + piece.count) {
            BISECT(number, chunk->piece_count, middle, chunk->pieces[middle].first <= token);
            piece = chunk->pieces[number - 1];
        }
        uint32_t drawn = (uint32_t)random_bits(work->seed, piece.serial + (token - piece.first));
        uint32_t from = chunk->topics[token];
        uint32_t to = follow_rules(&work->relabelling, piece.word, from, drawn);
        if (to == ANY_TOPIC)
            to = follow_rules(&work->relabelling, piece.word, ANY_TOPIC, drawn);
        chunk->topics[token] = (uint16_t)(to == ANY_TOPIC ? work->relabelling.otherwise[from] : to);
    }
}

typedef struct TopicReading {
    TokenChunk chunk;
    uint32_t first_token;   /* the chunk's place in the corpus */
    const uint32_t *tokens; /* places in the corpus, all within the chunk */
    uint16_t *topics;
} TopicReading;

PORTABLE void read_token_topics(const TopicReading *reading, size_t index)
{
    const TokenChunk *chunk = &reading->chunk;
    reading->topics[index] =
        chunk->topics[chunk->positions[reading->tokens[index] - reading->first_token]];
}

#define RELABELLING_PASSES(PASS)                                                                   \
    PASS(SPAN, scatter_tokens, TokenScatter, 262144, 8)                                            \
    PASS(SPAN, relabel_tokens, ChunkRelabelling, 16384, 8)                                         \
    PASS(INDEX, read_token_topics, TopicReading)
RELABELLING_PASSES(DECLARE_PASS)
