/*
 * Split-and-merge moves, after Ueda, Nakano, Ghahramani and Hinton (2000).
 *
 * A sampler moves one token at a time. If a large subject has taken two topics and two small ones
 * share another, no small step leads out, and the chain stays there for good. A move merges a pair
 * of topics, and uses the number that this frees for one half of another topic.
 *
 * Moves are chosen on the host, from an excerpt of the corpus, and so are the same on any device:
 *
 * 1. Each topic's tokens are fitted with two topics, from a random start. That gives what a split
 *    would gain (separation.c). It counts only if that is more than shuffled words give.
 * 2. Each topic finds its nearest: the one that most often has another token of the same word, or
 *    of the same document. The closest pairs are fitted and measured in the same way, from their
 *    present state. That gives what a merge would lose.
 * 3. The best splits take the cheapest merges, for as long as they gain enough.
 *
 * In the whole corpus, a split moves each word's tokens in the shares that the excerpt found. The
 * next sweeps sort out the documents.
 */
#include "lda/split_merge.h"

#include "common/repeatable_math.h"
#include "engine/device/devices.h"
#include "engine/sort.h"
#include "engine/threads.h"
#include "lda/separation.h"

/* Enough to show the parts of a topic with a tenth of the mean size, and quick beside a GPU. */
#define TOKENS_PER_TOPIC 8192
#define LEAST_TOKENS (1 << 18)
#define MOST_TOKENS (1 << 21)

/* A split has to grow out of noise, and a pair starts near its end. */
#define SPLIT_ROUNDS 24
#define MERGE_ROUNDS 6

/* Measuring a pair takes as long as its larger topic, which may be the nearest to all. */
#define MOST_PAIRS 64

/*
 * The share of a merge's loss that a split has to gain. It is below 1, because the sampler has
 * fitted all the other topics around a pair, and none around a split: even the two halves of one
 * true topic seem to lose as much as a true split gains. Early moves are bolder still, since a
 * later round undoes one that was wrong.
 */
#define FIRST_BAR 0.25
#define LAST_BAR 0.6

/* What a split gains by chance varies by about a tenth. */
#define CHANCE_MARGIN 1.2

typedef struct Candidate {
    double gain; /* of having two topics */
    uint32_t kept;
    uint32_t freed; /* by a merge */
} Candidate;

typedef struct Study {
    Workspace *host;
    const Sampler *sampler;
    uint32_t topics;
    uint32_t seeded;
    double bar;
    uint64_t seed;
    uint32_t *starts;  /* of each topic's tokens, and the end */
    SoftToken *tokens; /* by topic, and then by document */
    uint16_t *beside;  /* for each, the topics of another token of its word, and of its document */
    WordShares *words; /* for each lane */
    uint32_t *votes;   /* for each lane, a count for each topic */
    Candidate *splits; /* these two have one for each topic, at first in their order */
    Candidate *merges;
} Study;

/* On a thinner excerpt, the moves follow its noise, and lower the whole corpus's likelihood. */
bool split_merge_suits(uint32_t topics, uint64_t tokens)
{
    return topics >= 3 && LESSER((uint64_t)topics * TOKENS_PER_TOPIC, tokens) <= MOST_TOKENS;
}

uint64_t split_merge_tokens(uint32_t topics)
{
    return LESSER(GREATER((uint64_t)topics * TOKENS_PER_TOPIC, LEAST_TOKENS), MOST_TOKENS);
}

/* So many of the best pairs and of the best splits are looked at closely. */
static uint32_t pairs_of(const Study *study)
{
    return LESSER(study->topics, MOST_PAIRS);
}

static uint32_t size_of(const Study *study, uint32_t topic)
{
    return study->starts[topic + 1] - study->starts[topic];
}

static bool sort_tokens(Study *study, const Corpus *corpus, const uint16_t *topics)
{
    const uint32_t word_count = study->sampler->shape.word_count;
    for (uint64_t token = 0; token < corpus_tokens(corpus); token++)
        study->starts[topics[token] + 1]++;
    for (uint32_t topic = 0; topic < study->topics; topic++)
        study->starts[topic + 1] += study->starts[topic];
    uint32_t *cursors = UPLOAD(study->host, uint32_t, study->starts, study->topics);
    uint16_t *latest = ALLOCATE(study->host, uint16_t, word_count);
    if (!cursors || !latest)
        return false;
    for (uint64_t token = 0; token < corpus_tokens(corpus); token++)
        latest[corpus->words[token]] = topics[token];
    for (uint32_t document = 0; document < corpus->documents; document++)
        for (uint64_t token = corpus->starts[document]; token < corpus->starts[document + 1];
             token++) {
            uint32_t word = corpus->words[token];
            size_t place = cursors[topics[token]]++;
            uint64_t bits = random_bits(study->seed, token);
            uint64_t other = (bits >> 32) * corpus_length(corpus, document) >> 32;
            study->tokens[place] = (SoftToken){document, word, (float)(bits & 1)};
            study->beside[2 * place] = latest[word];
            study->beside[2 * place + 1] = topics[corpus->starts[document] + other];
            latest[word] = topics[token];
        }
    return true;
}

static TwoTopics two_topics(const Study *study, SoftToken *tokens, uint32_t count, unsigned lane)
{
    size_t word_count = study->sampler->shape.word_count;
    return (TwoTopics){tokens, count, study->words + lane * word_count};
}

static TwoTopics halves_of(const Study *study, uint32_t topic, unsigned lane)
{
    return two_topics(study, study->tokens + study->starts[topic], size_of(study, topic), lane);
}

/* A rough price: the information in which topic a token has, less what its neighbours confuse. */
static double guess_loss(double first, double second, double votes)
{
    double both = first + second;
    if (first == 0 || second == 0)
        return 0;
    double information =
        first * repeatable_log(both / first) + second * repeatable_log(both / second);
    return information * (1 - votes * both / (first * second));
}

/* Each topic offers its own number, to a topic that is no smaller or that has to keep its own. */
static Candidate nearest_topic(const Study *study, uint32_t topic)
{
    uint32_t *votes = study->votes + (size_t)task_lane() * study->topics;
    for (size_t i = 2 * (size_t)study->starts[topic]; i < 2 * (size_t)study->starts[topic + 1]; i++)
        votes[study->beside[i]]++;
    Candidate best = {INFINITY, topic, topic};
    uint32_t size = size_of(study, topic);
    double closest = -1;
    for (uint32_t other = 0; other < study->topics; other++) {
        uint32_t other_size = size_of(study, other);
        double closeness = (votes[other] + 1.0) * (size + other_size + 1.0) / (other_size + 1.0);
        bool takes =
            other < study->seeded || COMPARE_OR(other_size, size, COMPARE(topic, other)) > 0;
        if (topic >= study->seeded && takes && closeness > closest) {
            closest = closeness;
            best = (Candidate){guess_loss(size, other_size, votes[other]), other, topic};
        }
        votes[other] = 0;
    }
    return best;
}

static void study_topic(const void *context, size_t topic)
{
    const Study *study = context;
    TwoTopics two = halves_of(study, topic, task_lane());
    double gain = separation_fit(workspace_monitor(study->host), &two, SPLIT_ROUNDS);
    study->splits[topic] = (Candidate){gain, topic, topic};
    study->merges[topic] = nearest_topic(study, topic);
}

static void study_pair(const void *context, size_t number)
{
    const Study *study = context;
    Candidate *merge = &study->merges[number];
    uint32_t count = size_of(study, merge->kept) + size_of(study, merge->freed);
    SoftToken *tokens =
        merge->kept == merge->freed ? NULL : ALLOCATE(study->host, SoftToken, count);
    if (!tokens)
        return;
    const SoftToken *next[2] = {study->tokens + study->starts[merge->kept],
                                study->tokens + study->starts[merge->freed]};
    const SoftToken *ends[2] = {study->tokens + study->starts[merge->kept + 1],
                                study->tokens + study->starts[merge->freed + 1]};
    for (uint32_t i = 0; i < count; i++) {
        int side =
            next[0] == ends[0] || (next[1] < ends[1] && next[1]->document < next[0]->document);
        tokens[i] = *next[side]++;
        tokens[i].share = (float)side;
    }
    TwoTopics two = two_topics(study, tokens, count, task_lane());
    merge->gain = separation_fit(workspace_monitor(study->host), &two, MERGE_ROUNDS);
    RELEASE(study->host, tokens);
}

/* Two topics gain something on any tokens. Shuffling their words among them shows how much. */
static void doubt_split(const void *context, size_t rank)
{
    const Study *study = context;
    Candidate *split = &study->splits[study->topics - 1 - rank];
    TwoTopics two = halves_of(study, split->kept, task_lane());
    two.tokens = UPLOAD(study->host, SoftToken, two.tokens, two.count);
    if (!two.tokens)
        return;
    for (uint32_t i = 0; i < two.count; i++) {
        uint64_t bits = random_bits(~study->seed, i);
        SoftToken *other = &two.tokens[(bits >> 32) * (i + 1) >> 32];
        uint32_t word = other->word;
        other->word = two.tokens[i].word;
        two.tokens[i].word = word;
        two.tokens[i].share = (float)(bits & 1);
    }
    double by_chance = separation_fit(workspace_monitor(study->host), &two, SPLIT_ROUNDS);
    if (split->gain < CHANCE_MARGIN * by_chance)
        split->gain = 0;
    RELEASE(study->host, two.tokens);
}

static int compare_candidates(const void *left, const void *right)
{
    return COMPARE(((const Candidate *)left)->gain, ((const Candidate *)right)->gain);
}

static bool sort_candidates(const Study *study, Candidate *candidates, uint32_t count)
{
    return sort_items(study->host, candidates, count, sizeof *candidates, compare_candidates);
}

/* The half with the topic's seed words stays, or else the larger. */
static bool second_stays(const Study *study, uint32_t topic, const TwoTopics *two)
{
    const RuleBook *pins = topic < study->seeded ? study->sampler->plan.pins : NULL;
    double lead = 0;
    for (const SoftToken *token = two->tokens; token < two->tokens + two->count; token++)
        if (!pins || pins->rule_starts[token->word] < pins->rule_starts[token->word + 1])
            lead += 2 * token->share - 1;
    return lead > 0;
}

/* Adds the rules of a split, and returns the share of the topic's tokens that they move. */
static double add_split(const Study *study, uint32_t topic, uint32_t freed, WordRule **next)
{
    TwoTopics two = halves_of(study, topic, 0);
    if (second_stays(study, topic, &two))
        for (uint32_t i = 0; i < two.count; i++)
            two.tokens[i].share = 1 - two.tokens[i].share;
    double moved = separation_count(&two);
    for (const SoftToken *token = two.tokens; token < two.tokens + two.count; token++) {
        WordShares *word = &two.words[token->word];
        if (word->tokens > 0)
            *(*next)++ = (WordRule){
                rule_key(topic, threshold_of(word->second / word->tokens), freed), token->word};
        *word = (WordShares){0};
    }
    return moved / two.count;
}

static void move_alpha(double *alpha, const Candidate *merge, uint32_t split, double share)
{
    alpha[merge->kept] = LESSER(alpha[merge->kept] + alpha[merge->freed], MAX_ALPHA);
    alpha[merge->freed] = GREATER(alpha[split] * share, MIN_ALPHA);
    alpha[split] = GREATER(alpha[split] * (1 - share), MIN_ALPHA);
}

static const Candidate *best_split(const Study *study, const bool *is_taken)
{
    for (uint32_t rank = study->topics; rank-- > study->topics - pairs_of(study);)
        if (!is_taken[study->splits[rank].kept] && study->splits[rank].gain > 0)
            return &study->splits[rank];
    return NULL;
}

static bool make_moves(const Study *study, Sampler *sampler, uint32_t pairs, double *alpha,
                       uint32_t *moves)
{
    bool *is_taken = ALLOCATE_ZEROED(study->host, bool, study->topics);
    WordRule *rules = ALLOCATE(study->host, WordRule, study->starts[study->topics]);
    if (!is_taken || !rules)
        return false;
    WordRule *next = rules;
    Candidate made[MOST_PAIRS];
    for (const Candidate *merge = study->merges; merge < study->merges + pairs; merge++) {
        if (is_taken[merge->kept] || is_taken[merge->freed])
            continue;
        is_taken[merge->kept] = is_taken[merge->freed] = true;
        const Candidate *split = best_split(study, is_taken);
        if (!split || split->gain <= study->bar * GREATER(merge->gain, 0.0)) {
            is_taken[merge->kept] = is_taken[merge->freed] = false;
            continue;
        }
        is_taken[split->kept] = true;
        double share = add_split(study, split->kept, merge->freed, &next);
        if (alpha)
            move_alpha(alpha, merge, split->kept, share);
        made[(*moves)++] = *merge;
    }
    if (*moves == 0)
        return true;
    RuleBook book;
    if (!rule_book_make(study->host, rules, next - rules, sampler->shape.word_count, study->topics,
                        &book))
        return false;
    for (uint32_t i = 0; i < *moves; i++)
        book.otherwise[made[i].freed] = (uint16_t)made[i].kept;
    return sampler_relabel(sampler, &book);
}

static bool study_and_move(Workspace *host, Sampler *sampler, const Moving *moving, uint32_t *moves)
{
    const Excerpt *excerpt = moving->excerpt;
    Monitor *monitor = workspace_monitor(host);
    const uint32_t topics = sampler->shape.topic_count;
    const uint64_t tokens = corpus_tokens(&excerpt->corpus);
    const unsigned lanes = LESSER(threads_limit(), topics);
    Study study = {host,
                   sampler,
                   topics,
                   moving->seeded,
                   FIRST_BAR + (LAST_BAR - FIRST_BAR) * moving->progress,
                   random_bits(sampler->plan.seed, ~(uint64_t)sampler->sweeps),
                   ALLOCATE_ZEROED(host, uint32_t, topics + 1),
                   ALLOCATE(host, SoftToken, tokens),
                   ALLOCATE(host, uint16_t, 2 * tokens),
                   ALLOCATE_ZEROED(host, WordShares, (size_t)lanes * sampler->shape.word_count),
                   ALLOCATE_ZEROED(host, uint32_t, (size_t)lanes * topics),
                   ALLOCATE(host, Candidate, topics),
                   ALLOCATE(host, Candidate, topics)};
    /* A failed allocation stops the job, and so fails all that follow it. */
    uint16_t *states = ALLOCATE(host, uint16_t, tokens);
    uint32_t pairs = pairs_of(&study);
    return states && sampler_read_topics(sampler, excerpt->places, tokens, states) &&
           sort_tokens(&study, &excerpt->corpus, states) &&
           parallel_for_lanes(monitor, lanes, topics, study_topic, &study) &&
           sort_candidates(&study, study.splits, topics) &&
           sort_candidates(&study, study.merges, topics) &&
           (study.splits[topics - 1].gain <= 0 ||
            (parallel_for_lanes(monitor, lanes, pairs, doubt_split, &study) &&
             parallel_for_lanes(monitor, lanes, pairs, study_pair, &study) &&
             sort_candidates(&study, study.merges, pairs) &&
             make_moves(&study, sampler, pairs, moving->alpha, moves)));
}

bool split_and_merge(Sampler *sampler, const Moving *moving, uint32_t *moves)
{
    Workspace *host = workspace_open(devices_cpu(), workspace_monitor(sampler->host));
    *moves = 0;
    bool done = host && study_and_move(host, sampler, moving, moves);
    workspace_close(host);
    return done;
}
