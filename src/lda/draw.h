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

/*
 * A word's greatest phi is scaled to just under 2^31. The masses of a row and the priors then sum
 * to at most 2^21 times that, before MASS_BITS of fraction are added.
 */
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

/* The three greatest of the keys inserted. Keys order by phi, and a tie goes to the lower topic. */
typedef struct TopThree {
    uint64_t keys[3];
} TopThree;

PORTABLE uint64_t rank_key(float phi, uint32_t topic)
{
    return (uint64_t)bits_of_float(phi) << 32 | (UINT32_MAX - topic);
}

PORTABLE uint32_t top_topic(const TopThree *top, int place)
{
    return UINT32_MAX - (uint32_t)top->keys[place];
}

PORTABLE void top_insert(TopThree *top, uint64_t key)
{
    if (key <= top->keys[2])
        return;
    top->keys[2] = LESSER(key, top->keys[1]);
    top->keys[1] = LESSER(GREATER(key, top->keys[1]), top->keys[0]);
    top->keys[0] = GREATER(key, top->keys[0]);
}

PORTABLE void top_insert_count(TopThree *top, const Sweep *sweep, uint32_t topic, uint32_t count)
{
    top_insert(top, rank_key(phi_of(count, sweep->beta, sweep->factors.inverse[topic]), topic));
}

PORTABLE WordSummary summary_of(const TopThree *top)
{
    WordSummary summary;
    summary.scale = BEST_WEIGHT / float_of_bits((uint32_t)(top->keys[0] >> 32));
    for (int place = 0; place < 3; place++)
        summary.weights[place] =
            weight_of(float_of_bits((uint32_t)(top->keys[place] >> 32)), summary.scale);
    summary.topics[0] = (uint16_t)top_topic(top, 0);
    summary.topics[1] = (uint16_t)(top->keys[1] ? top_topic(top, 1) : top_topic(top, 0));
    return summary;
}

/*
 * A word's tokens go to the parts of a sweep in turn. Returns the piece's first token in this part.
 */
PORTABLE uint32_t first_in_part(const Sweep *sweep, Piece piece)
{
    uint32_t turn = (uint32_t)random_bits(~sweep->seed, piece.word) + sweep->part;
    return (turn - piece.serial) & (sweep->parts - 1);
}

/* A token's tag before D is rebuilt. */
PORTABLE uint64_t initial_tag(const Sweep *sweep, uint64_t best_topics, uint32_t first,
                              uint32_t number, uint32_t topic)
{
    return best_topics | topic | ((number & (sweep->parts - 1)) == first ? 0 : TAG_NOT_DRAWN);
}

/* A word's row of W, expanded to a weight for every topic. */
typedef struct WordWeights {
    WordSummary summary;
    const uint32_t *weights;    /* for each topic, with 0 for the best */
    const uint64_t *prior_ends; /* the sum of prior_mass up to the end of each segment of topics */
    uint32_t segments;
    uint32_t segment_topics;
} WordWeights;

typedef struct Token {
    uint32_t topic;
    uint32_t word_count; /* W of its word and topic */
    uint32_t length;     /* of its document */
    uint64_t tag;
    uint64_t random;
} Token;

/* Where the first three parts end. */
typedef struct BranchEnds {
    uint64_t best_end;
    uint64_t own_end;
    uint64_t prior_end;
} BranchEnds;

/* Scales 64 random bits to a number below `total`. */
PORTABLE uint64_t point_within(uint64_t random, uint64_t total)
{
    return GPU_OR_CPU(__umul64hi(random, total),
                      (uint64_t)((unsigned __int128)random * total >> 64));
}

PORTABLE BranchEnds branch_ends(const Sweep *sweep, const WordWeights *word, const Token *token)
{
    const WordSummary *summary = &word->summary;
    uint32_t alpha = sweep->factors.alpha[token->topic];
    float phi = phi_of(token->word_count - 1, sweep->beta,
                       sweep->factors.inverse_without_own[token->topic]);
    uint64_t own =
        topic_mass(weight_of(phi, summary->scale), alpha, tag_field(token->tag, TAG_OWN) - 1);
    uint64_t other_best =
        token->topic == summary->topics[0]
            ? 0
            : topic_mass(summary->weights[0], sweep->factors.alpha[summary->topics[0]],
                         tag_field(token->tag, TAG_FIRST));
    BranchEnds branches = {other_best ? other_best : own, other_best + own, 0};
    branches.prior_end = branches.own_end + word->prior_ends[word->segments - 1] -
                         prior_mass(word->weights[token->topic], alpha);
    return branches;
}

/* Returns the topic, or NO_TOPIC if it cannot be told without the document's row. */
PORTABLE uint32_t draw_without_row(const WordSummary *summary, const Token *token,
                                   const BranchEnds *branches)
{
    bool is_first = token->topic == summary->topics[0];
    bool is_second = token->topic == summary->topics[1];
    uint32_t second = tag_field(token->tag, TAG_SECOND);
    uint32_t others = token->length - tag_field(token->tag, TAG_FIRST) - second -
                      (is_first || is_second ? 0 : tag_field(token->tag, TAG_OWN));
    uint64_t bound =
        (uint64_t)summary->weights[1] * (is_second ? 0 : second) +
        (uint64_t)(second < MAX_SECOND_COUNT ? summary->weights[2] : summary->weights[1]) * others;
    uint64_t highest = point_within(token->random, branches->prior_end + (bound << MASS_BITS));
    if (highest < branches->best_end)
        return summary->topics[0];
    bool stays = highest < branches->own_end &&
                 point_within(token->random, branches->prior_end) >= branches->best_end;
    return stays ? token->topic : NO_TOPIC;
}

/*
 * Finds the topic at a point within the priors' part: its segment by bisection, and then by a scan.
 */
PORTABLE uint32_t draw_by_prior(const Sweep *sweep, const WordWeights *word, uint32_t own,
                                uint64_t point)
{
    uint64_t own_mass = prior_mass(word->weights[own], sweep->factors.alpha[own]);
    uint32_t segment = 0;
    uint64_t passed = 0;
    for (uint32_t span = word->segments; span > 1; span -= span / 2) {
        uint32_t next = segment + span / 2;
        uint64_t end =
            word->prior_ends[next - 1] - (own < next * word->segment_topics ? own_mass : 0);
        segment = end <= point ? next : segment;
        passed = end <= point ? end : passed;
    }
    for (uint32_t topic = segment * word->segment_topics;; topic++) {
        passed += topic == own ? 0 : prior_mass(word->weights[topic], sweep->factors.alpha[topic]);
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

PORTABLE uint32_t draw_from_stripe(const Sweep *sweep, const WordWeights *word, uint32_t own,
                                   const Quad *stripe, uint64_t point)
{
    for (;; stripe += STRIPES) {
        const Quad quad = *stripe;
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
 * `stripes` has the sum of quad_mass over each stripe of the row. That still includes the token's
 * own topic, so that one sum serves all of a word's tokens in a document.
 */
PORTABLE uint32_t draw_with_row(const Sweep *sweep, const WordWeights *word, const Token *token,
                                const BranchEnds *branches, const Quad *row,
                                const uint64_t *stripes)
{
    uint64_t own = (uint64_t)tag_field(token->tag, TAG_OWN) * word->weights[token->topic];
    uint64_t ends[STRIPES];
    uint64_t row_mass = 0;
    for (uint32_t stripe = 0; stripe < STRIPES; stripe++)
        ends[stripe] = row_mass += stripes[stripe] - (stripe == tag_stripe(token->tag) ? own : 0);
    uint64_t point = point_within(token->random, branches->prior_end + (row_mass << MASS_BITS));
    if (point < branches->own_end)
        return point < branches->best_end ? word->summary.topics[0] : token->topic;
    if (point < branches->prior_end)
        return draw_by_prior(sweep, word, token->topic, point - branches->own_end);

    point = (point - branches->prior_end) >> MASS_BITS;
    uint64_t passed = 0;
    for (int stripe = 0; stripe < STRIPES - 1; stripe++) {
        row += ends[stripe] <= point;
        passed = ends[stripe] <= point ? ends[stripe] : passed;
    }
    return draw_from_stripe(sweep, word, token->topic, row, point - passed);
}
