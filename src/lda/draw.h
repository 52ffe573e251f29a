/*
 * Three-branch sampling. With the token's own assignment taken out of every count, topic k has the
 * weight (D[k] + alpha[k]) phi[k]. The weights are laid end to end in this order:
 *
 *   the word's best topic | the token's own | alpha phi of the rest | D phi of the rest
 *
 * Only the last part needs the document's row, and the word's second and third phi bound it. If
 * the random number falls on one topic whatever that part is, the row is never read. Weights are
 * integers, so the bound is exact, and sums do not depend on their order or their device.
 */
#pragma once

#include "common/random.h"
#include "common/repeatable_math.h"
#include "lda/sweep.h"

/* A word's best phi is scaled to just under 2^31. Rows and priors then fit in 2^21 times that. */
#define BEST_WEIGHT 0x1.ffffp30F
#define ALPHA_BITS 25
#define MASS_BITS 10

#define NO_TOPIC UINT32_MAX

PORTABLE float phi_of(uint32_t count, float beta, float inverse)
{
    return ((float)count + beta) * inverse;
}

PORTABLE uint32_t weight_of(float phi, float scale)
{
    return (uint32_t)(int32_t)(phi * scale);
}

/* Never zero, so that there is always a topic to draw. */
PORTABLE uint64_t prior_mass(uint32_t weight, uint32_t alpha)
{
    return ((uint64_t)weight * alpha >> (ALPHA_BITS - MASS_BITS)) + 1;
}

PORTABLE uint64_t topic_mass(uint32_t weight, uint32_t alpha, uint32_t count)
{
    return ((uint64_t)weight * count << MASS_BITS) + prior_mass(weight, alpha);
}

/* The three greatest of the keys offered. A key orders by phi, and then by the lower topic. */
typedef struct Podium {
    uint64_t keys[3];
} Podium;

PORTABLE uint64_t podium_key(float phi, uint32_t topic)
{
    return (uint64_t)bits_of_float(phi) << 32 | (UINT32_MAX - topic);
}

PORTABLE uint32_t podium_topic(const Podium *podium, int place)
{
    return UINT32_MAX - (uint32_t)podium->keys[place];
}

PORTABLE void podium_offer(Podium *podium, uint64_t key)
{
    if (key <= podium->keys[2])
        return;
    podium->keys[2] = LESSER(key, podium->keys[1]);
    podium->keys[1] = LESSER(GREATER(key, podium->keys[1]), podium->keys[0]);
    podium->keys[0] = GREATER(key, podium->keys[0]);
}

PORTABLE void podium_offer_count(Podium *podium, const Sweep *sweep, uint32_t topic, uint32_t count)
{
    podium_offer(podium,
                 podium_key(phi_of(count, sweep->beta, sweep->terms.inverse[topic]), topic));
}

PORTABLE WordSummary summary_of(const Podium *podium)
{
    WordSummary summary;
    summary.scale = BEST_WEIGHT / float_of_bits((uint32_t)(podium->keys[0] >> 32));
    for (int place = 0; place < 3; place++)
        summary.weights[place] =
            weight_of(float_of_bits((uint32_t)(podium->keys[place] >> 32)), summary.scale);
    summary.topics[0] = (uint16_t)podium_topic(podium, 0);
    summary.topics[1] =
        (uint16_t)(podium->keys[1] ? podium_topic(podium, 1) : podium_topic(podium, 0));
    return summary;
}

/* A word's tokens are dealt to the parts of a sweep in turn. This is the piece's first for now. */
PORTABLE uint32_t first_in_part(const Sweep *sweep, Piece piece)
{
    uint32_t turn = (uint32_t)random_bits(~sweep->seed, piece.word) + sweep->part;
    return (turn - piece.serial) & (sweep->parts - 1);
}

/* What lies beside a piece's token until D is rebuilt. */
PORTABLE uint64_t mark_of(const Sweep *sweep, uint64_t best_topics, uint32_t first, uint32_t number,
                          uint32_t topic)
{
    return best_topics | topic | ((number & (sweep->parts - 1)) == first ? 0 : BESIDE_RESTING);
}

/* A word's row of W, spread out for drawing. */
typedef struct WordTable {
    WordSummary summary;
    const uint32_t *weights;    /* for each topic, with 0 for the best */
    const uint64_t *prior_ends; /* the sum of prior_mass up to the end of each segment of topics */
    uint32_t segments;
    uint32_t segment_topics;
} WordTable;

typedef struct Token {
    uint32_t topic;
    uint32_t word_count; /* W of its word and topic */
    uint32_t length;     /* of its document */
    uint64_t beside;
    uint64_t random;
} Token;

/* Where the first three parts end. */
typedef struct Branches {
    uint64_t best_end;
    uint64_t own_end;
    uint64_t prior_end;
} Branches;

PORTABLE uint64_t point_within(uint64_t random, uint64_t total)
{
#ifdef __CUDA_ARCH__
    return __umul64hi(random, total);
#else
    return (uint64_t)((unsigned __int128)random * total >> 64);
#endif
}

PORTABLE Branches branches_of(const Sweep *sweep, const WordTable *word, const Token *token)
{
    const WordSummary *summary = &word->summary;
    uint32_t alpha = sweep->terms.alpha[token->topic];
    float phi =
        phi_of(token->word_count - 1, sweep->beta, sweep->terms.inverse_without_own[token->topic]);
    uint64_t own = topic_mass(weight_of(phi, summary->scale), alpha,
                              beside_field(token->beside, BESIDE_OWN) - 1);
    uint64_t other_best =
        token->topic == summary->topics[0]
            ? 0
            : topic_mass(summary->weights[0], sweep->terms.alpha[summary->topics[0]],
                         beside_field(token->beside, BESIDE_FIRST));
    Branches branches = {other_best ? other_best : own, other_best + own, 0};
    branches.prior_end = branches.own_end + word->prior_ends[word->segments - 1] -
                         prior_mass(word->weights[token->topic], alpha);
    return branches;
}

/* Returns the topic, or NO_TOPIC if it takes the document's row to tell. */
PORTABLE uint32_t draw_without_row(const WordSummary *summary, const Token *token,
                                   const Branches *branches)
{
    bool is_first = token->topic == summary->topics[0];
    bool is_second = token->topic == summary->topics[1];
    uint32_t second = beside_field(token->beside, BESIDE_SECOND);
    uint32_t others = token->length - beside_field(token->beside, BESIDE_FIRST) - second -
                      (is_first || is_second ? 0 : beside_field(token->beside, BESIDE_OWN));
    uint64_t bound =
        (uint64_t)summary->weights[1] * (is_second ? 0 : second) +
        (uint64_t)(second < MOST_OF_SECOND ? summary->weights[2] : summary->weights[1]) * others;
    uint64_t highest = point_within(token->random, branches->prior_end + (bound << MASS_BITS));
    if (highest < branches->best_end)
        return summary->topics[0];
    bool stays = highest < branches->own_end &&
                 point_within(token->random, branches->prior_end) >= branches->best_end;
    return stays ? token->topic : NO_TOPIC;
}

PORTABLE uint32_t draw_by_prior(const Sweep *sweep, const WordTable *word, uint32_t own,
                                uint64_t point)
{
    uint64_t own_mass = prior_mass(word->weights[own], sweep->terms.alpha[own]);
    uint64_t passed = 0;
    uint32_t segment = 0;
    for (uint32_t last = word->segments - 1; segment < last;) {
        uint32_t middle = (segment + last) / 2;
        uint64_t end =
            word->prior_ends[middle] - (own < (middle + 1) * word->segment_topics ? own_mass : 0);
        if (end > point) {
            last = middle;
        } else {
            segment = middle + 1;
            passed = end;
        }
    }
    for (uint32_t topic = segment * word->segment_topics;; topic++) {
        passed += topic == own ? 0 : prior_mass(word->weights[topic], sweep->terms.alpha[topic]);
        if (passed > point)
            return topic;
    }
}

PORTABLE uint32_t entry_topic(const Sweep *sweep, uint32_t entry)
{
    return entry & ((1U << sweep->topic_bits) - 1);
}

PORTABLE uint64_t entry_mass(const Sweep *sweep, const uint32_t *weights, uint32_t entry)
{
    return (uint64_t)(entry >> sweep->topic_bits) * weights[entry_topic(sweep, entry)];
}

PORTABLE uint64_t quad_mass(const Sweep *sweep, const uint32_t *weights, Quad quad)
{
    uint64_t mass = 0;
    for (int i = 0; i < 4; i++)
        mass += entry_mass(sweep, weights, quad.entries[i]);
    return mass;
}

PORTABLE uint32_t draw_from_pile(const Sweep *sweep, const WordTable *word, uint32_t own,
                                 const Quad *pile, uint64_t point)
{
    for (;; pile += PILES) {
        const Quad quad = *pile;
        uint64_t ends[4];
        uint64_t mass = 0;
        for (int i = 0; i < 4; i++) {
            uint32_t entry = quad.entries[i];
            ends[i] = mass +=
                entry_mass(sweep, word->weights, entry_topic(sweep, entry) == own ? 0 : entry);
        }
        if (point < mass) {
            uint32_t found = quad.entries[0];
            for (int i = 1; i < 4; i++)
                found = ends[i - 1] <= point ? quad.entries[i] : found;
            return entry_topic(sweep, found);
        }
        point -= mass;
    }
}

/*
 * `piles` has the quad_mass of each pile of the row. The token's own topic is still in it, so that
 * one sum serves all of a word's tokens in a document.
 */
PORTABLE uint32_t draw_with_row(const Sweep *sweep, const WordTable *word, const Token *token,
                                const Branches *branches, const Quad *row, const uint64_t *piles)
{
    uint64_t own = (uint64_t)beside_field(token->beside, BESIDE_OWN) * word->weights[token->topic];
    uint64_t ends[PILES];
    uint64_t row_mass = 0;
    for (uint32_t pile = 0; pile < PILES; pile++)
        ends[pile] = row_mass += piles[pile] - (pile == beside_pile(token->beside) ? own : 0);
    uint64_t point = point_within(token->random, branches->prior_end + (row_mass << MASS_BITS));
    if (point < branches->own_end)
        return point < branches->best_end ? word->summary.topics[0] : token->topic;
    if (point < branches->prior_end)
        return draw_by_prior(sweep, word, token->topic, point - branches->own_end);

    point = (point - branches->prior_end) >> MASS_BITS;
    uint64_t passed = 0;
    for (int pile = 0; pile < PILES - 1; pile++) {
        row += ends[pile] <= point;
        passed = ends[pile] <= point ? ends[pile] : passed;
    }
    return draw_from_pile(sweep, word, token->topic, row, point - passed);
}
