/*
 * One token's draw is a step function of its random number. Bisection finds every step, so the
 * topics' exact shares can be set beside the conditional, and each edge is drawn at from both
 * sides.
 */
#include <math.h>

#include "jobs.h"
#include "lda/draw.h"
#include "lda/model/topic_model.h"

enum { MOST_TOPICS = 80, SEGMENT = 7, WORDS = 500, TOKENS = 3000 };

typedef struct State {
    uint32_t topics;
    uint32_t own;
    uint32_t of_document[MOST_TOPICS];
    uint32_t of_word[MOST_TOPICS];
    uint32_t totals[MOST_TOPICS];
    double alpha[MOST_TOPICS];
    double beta;
} State;

typedef struct Trial {
    float inverse[2][MOST_TOPICS];
    uint32_t alpha[MOST_TOPICS];
    uint32_t weights[MOST_TOPICS];
    uint64_t prior_ends[MOST_TOPICS];
    Quad row[MOST_TOPICS / 4];
    uint64_t stripes[STRIPES];
    Sweep sweep;
    WordWeights word;
    Token token;
    BranchEnds branches;

    double shares[MOST_TOPICS];
    const char *fault;
} Trial;

static uint64_t skips;

/* Counts are often zero or one, and sometimes as large as they may be. */
static uint32_t some_count(uint64_t bits, uint32_t most)
{
    return bits % 3 == 0 ? 0 : bits % 3 == 1 ? (bits >> 8) % 3 : (bits >> 8) % most;
}

static State make_state(uint64_t seed)
{
    bool is_huge = seed % 5 == 0;
    State state = {.topics = seed < 4 ? seed + 1 : 1 + random_bits(seed, 0) % MOST_TOPICS,
                   .beta = seed % 7 == 0 ? MIN_BETA : 0.01};
    state.own = random_bits(seed, 1) % state.topics;
    for (uint32_t k = 0; k < state.topics; k++) {
        uint32_t own = k == state.own;
        state.of_document[k] = own + some_count(random_bits(seed, 100 + k), is_huge ? 26000 : 9);
        state.of_word[k] = own + some_count(random_bits(seed, 200 + k), is_huge ? 20000000 : 40);
        state.totals[k] =
            state.of_word[k] + state.of_document[k] + random_bits(seed, 300 + k) % 999;
        state.alpha[k] =
            seed % 11 == 0 ? MAX_ALPHA : 0.01 + (double)(random_bits(seed, 400 + k) % 99) / 99;
    }
    /* A long document on one topic, which has more tokens than a tag can count. */
    if (seed % 5 == 1) {
        uint32_t k = random_bits(seed, 2) % state.topics;
        state.of_document[k] += 3 * MAX_SECOND_COUNT;
        state.of_word[k] += 40;
        state.totals[k] += seed % 2 ? 0 : 3 * MAX_SECOND_COUNT;
    }
    return state;
}

static void histogram(const State *state, Trial *trial)
{
    trial->sweep = (Sweep){.topic_count = state->topics,
                           .topic_bits = bit_length(MOST_TOPICS),
                           .beta = (float)state->beta,
                           .factors = {trial->alpha, trial->inverse[0], trial->inverse[1]}};
    TopThree top = {{0}};
    for (uint32_t k = 0; k < state->topics; k++) {
        for (int less = 0; less < 2; less++)
            trial->inverse[less][k] = (float)(1 / (WORDS * state->beta + state->totals[k] - less));
        trial->alpha[k] = (uint32_t)llround(ldexp(state->alpha[k], ALPHA_BITS));
        top_insert_count(&top, &trial->sweep, k, state->of_word[k]);
    }
    WordSummary summary = summary_of(&top);
    trial->word = (WordWeights){summary, trial->weights, trial->prior_ends,
                                divide_up(state->topics, SEGMENT), SEGMENT};
    uint64_t prior = 0;
    uint32_t entries = 0;
    uint32_t length = 0;
    uint32_t own_stripe = 0;
    for (uint32_t k = 0; k < state->topics; k++) {
        float phi = phi_of(state->of_word[k], trial->sweep.beta, trial->inverse[0][k]);
        trial->weights[k] = k == summary.topics[0] ? 0 : weight_of(phi, summary.scale);
        trial->prior_ends[k / SEGMENT] = prior += prior_mass(trial->weights[k], trial->alpha[k]);
        length += state->of_document[k];
        if (state->of_document[k] == 0)
            continue;
        uint32_t entry = state->of_document[k] << trial->sweep.topic_bits | k;
        trial->stripes[stripe_of_entry(entries)] +=
            entry_mass(&trial->sweep, trial->weights, entry);
        own_stripe = k == state->own ? stripe_of_entry(entries) : own_stripe;
        trial->row[entries / 4].entries[entries % 4] = entry;
        entries++;
    }
    uint64_t tag = tag_pack(state->own, summary.topics[0], summary.topics[1]);
    trial->token = (Token){state->own, state->of_word[state->own], length,
                           tag_with_counts(tag, state->of_document, own_stripe), 0};
    trial->branches = branch_ends(&trial->sweep, &trial->word, &trial->token);
}

static uint32_t draw(Trial *trial, uint64_t random)
{
    trial->token.random = random;
    uint32_t topic = draw_with_row(&trial->sweep, &trial->word, &trial->token, &trial->branches,
                                   trial->row, trial->stripes);
    uint32_t quick = draw_without_row(&trial->word.summary, &trial->token, &trial->branches);
    skips += quick != NO_TOPIC;
    if (quick != NO_TOPIC && quick != topic)
        trial->fault = "the skip drew another topic";
    if (topic < trial->sweep.topic_count)
        return topic;
    trial->fault = "drew a topic that does not exist";
    return 0;
}

/* Within it, each topic has to have one run of numbers. */
static void measure_stretch(Trial *trial, uint64_t first, uint64_t last)
{
    for (bool more = true; more;) {
        uint32_t topic = draw(trial, first);
        uint64_t end = last;
        for (uint64_t inside = first; draw(trial, end) != topic;) {
            uint64_t middle = inside + (end - inside + 1) / 2;
            if (draw(trial, middle) == topic)
                inside = middle;
            else
                end = middle - 1;
        }
        trial->shares[topic] += ldexp((double)(end - first) + 1, -64);
        more = end < last;
        first = end + 1;
    }
}

/* At the total, it wraps round to 0. */
static uint64_t first_random_at(uint64_t point, uint64_t total)
{
    return (uint64_t)((((unsigned __int128)point << 64) + total - 1) / total);
}

static const char *check(const State *state)
{
    Trial trial = {0};
    histogram(state, &trial);
    uint64_t total = trial.branches.prior_end;
    for (uint32_t k = 0; k < state->topics; k++)
        total +=
            k == state->own ? 0 : (uint64_t)state->of_document[k] * trial.weights[k] << MASS_BITS;
    const uint64_t ends[] = {0, trial.branches.own_end, trial.branches.prior_end, total};
    for (size_t i = 1; i < COUNT_OF(ends); i++)
        if (ends[i] > ends[i - 1])
            measure_stretch(&trial, first_random_at(ends[i - 1], total),
                            first_random_at(ends[i], total) - 1);
    double exact[MOST_TOPICS];
    double sum = 0;
    for (uint32_t k = 0; k < state->topics; k++) {
        double own = k == state->own;
        sum += exact[k] = (state->of_document[k] - own + state->alpha[k]) *
                          (state->of_word[k] - own + state->beta) /
                          (state->totals[k] - own + WORDS * state->beta);
    }
    /* Each phi is a float, cut to a multiple of 2^-31 of the word's best. */
    double rounding = 1e-6;
    for (uint32_t k = 0; k < state->topics; k++)
        rounding += (state->of_document[k] + state->alpha[k]) / trial.word.summary.scale / sum;
    for (uint32_t k = 0; k < state->topics; k++)
        if (fabs(trial.shares[k] - exact[k] / sum) > rounding)
            return "a topic's share is not the conditional's";
    return trial.fault;
}

int main(void)
{
    const char *fault = NULL;
    for (uint64_t seed = 0; seed < TOKENS && !fault; seed++) {
        State state = make_state(seed);
        fault = check(&state);
        if (fault)
            printf("# seed %d\n", (int)seed);
    }
    report("a draw", "at every edge", fault);
    report("a draw", "skips at times", skips > 0 ? NULL : "it never did");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
