/*
 * The number of topics is the one that best predicts words that it has not seen, at a price for
 * each topic.
 *
 * Coherence would favour a few broad topics, and the training likelihood as many as there can be.
 * Held-out likelihood rises until every subject has a topic, and is flat after that. On real text
 * it goes on creeping up for ever finer shades, so a topic has to earn its place.
 *
 * A fifth of an excerpt's tokens are hidden. A trial trains a short run on the rest, and scores the
 * hidden tokens under each document's own mixture, which works for a few books as for many tweets.
 * The number is doubled until the score falls, and the steps around the best one are then halved.
 */
#include "lda/topic_number.h"

#include "common/random.h"
#include "common/repeatable_math.h"
#include "engine/device/devices.h"
#include "engine/threads.h"
#include "lda/excerpt.h"
#include "lda/model/mixture.h"
#include "lda/text/word_table.h"

#define EXCERPT_TOKENS (1 << 21) /* two thousand for each of the most topics */
#define HIDES_ONE_IN 5
#define TRIAL_SWEEPS 100
#define FIRST_NUMBER 8
#define REFINEMENTS 3 /* which leaves steps of 9% */
#define EXPECTED_TRIALS 10
#define TRIALS_SHARE 0.8 /* of the progress */

/*
 * In nats a token. One of the first topics must lower the perplexity by 0.2%, which one with a
 * hundredth of the tokens and words of its own does. No one of hundreds could, so the price tends
 * to a tenth for each doubling.
 */
#define FIRST_PRICE 0.002
#define HALF_PRICE_AT 75.0

/*
 * The share of a prediction that comes from the word's plain frequency. One state of a sampler has
 * no token of a rare word in most topics, and the more topics it has, the more it would be punished
 * for that alone.
 */
#define SMOOTHING 0.1

typedef struct Search {
    Assignment *assignment;
    const Fit *fit;
    Workspace *host;
    Corpus known;
    Corpus hidden; /* the same documents, and the same numbers for words */
    Vocabulary vocabulary;
    uint32_t least;
    uint32_t trials;
    uint32_t best;
    double scores[MAX_CHOSEN_TOPICS + 1]; /* 0 where there has been no trial */
} Search;

typedef struct Scoring {
    const Search *search;
    FrozenModel frozen;
    const uint16_t *topics;
    double *scaled;      /* for each lane, a number for each topic */
    double *likelihoods; /* for each document */
} Scoring;

static bool is_hidden(const Search *search, uint64_t token)
{
    return random_bits(~search->fit->asked->seed, token) % HIDES_ONE_IN == 0;
}

/* With `numbers`, it takes the hidden tokens of the words that have one. Without, the others. */
static bool take_tokens(const Search *search, const Corpus *from, const uint32_t *numbers,
                        Corpus *to)
{
    *to = (Corpus){.documents = from->documents,
                   .starts = ALLOCATE_ZEROED(search->host, uint64_t, from->documents + 1),
                   .words = ALLOCATE(search->host, uint32_t, corpus_tokens(from))};
    if (!to->starts || !to->words)
        return false;
    uint64_t filled = 0;
    for (uint32_t document = 0; document < from->documents; to->starts[++document] = filled)
        for (uint64_t token = from->starts[document]; token < from->starts[document + 1]; token++) {
            uint32_t word = from->words[token];
            uint32_t number = numbers ? numbers[word] : word;
            if (is_hidden(search, token) == (numbers != NULL) && number != NO_WORD)
                to->words[filled++] = number;
        }
    return true;
}

static bool hide_words(Search *search)
{
    const Fit *fit = search->fit;
    Vocabulary *vocabulary = &search->vocabulary;
    vocabulary->words.count = fit->vocabulary->words.count;
    vocabulary->frequencies = ALLOCATE_ZEROED(search->host, uint32_t, vocabulary->words.count);
    Excerpt excerpt;
    Corpus known;
    if (!vocabulary->frequencies ||
        !excerpt_take(search->host, fit->corpus, EXCERPT_TOKENS, fit->asked->seed, &excerpt) ||
        !take_tokens(search, &excerpt.corpus, NULL, &known))
        return false;
    search->known = known;
    for (uint64_t token = 0; token < corpus_tokens(&search->known); token++)
        vocabulary->frequencies[search->known.words[token]]++;
    const uint32_t *numbers = corpus_rank_words(search->host, &search->known, vocabulary);
    return numbers && take_tokens(search, &excerpt.corpus, numbers, &search->hidden);
}

static void score_document(const void *context, size_t document)
{
    const Scoring *scoring = context;
    const FrozenModel *frozen = &scoring->frozen;
    const Corpus *known = &scoring->search->known;
    const Corpus *hidden = &scoring->search->hidden;
    double *scaled = scoring->scaled + (size_t)task_lane() * frozen->topic_count;
    double mass = (double)corpus_length(known, document);
    for (uint32_t topic = 0; topic < frozen->topic_count; topic++)
        mass += scaled[topic] = frozen->alpha[topic];
    for (uint64_t token = known->starts[document]; token < known->starts[document + 1]; token++)
        scaled[scoring->topics[token]]++;
    double scaled_sum = scale_masses(frozen, scaled, scaled);
    double sum = 0;
    for (uint64_t token = hidden->starts[document]; token < hidden->starts[document + 1]; token++) {
        uint32_t word = hidden->words[token];
        double by_topics = word_probability(frozen, word, scaled, scaled_sum) / mass;
        double by_frequency =
            scoring->search->vocabulary.frequencies[word] / (double)corpus_tokens(known);
        sum += repeatable_log((1 - SMOOTHING) * by_topics + SMOOTHING * by_frequency);
    }
    scoring->likelihoods[document] = sum;
}

static bool run_trial(Search *search, Workspace *host, uint32_t topics)
{
    Assignment *assignment = search->assignment;
    const uint32_t documents = search->known.documents;
    const unsigned lanes = threads_limit();
    TopicModel model = {.beta = search->fit->model->beta, .words = search->vocabulary.words};
    Fit trial = {search->fit->asked,
                 TRIAL_SWEEPS,
                 &search->known,
                 &search->vocabulary,
                 &model,
                 .topics = ALLOCATE(host, uint16_t, corpus_tokens(&search->known))};
    Scoring scoring = {search, .topics = trial.topics,
                       .scaled = ALLOCATE(host, double, (size_t)lanes *topics),
                       .likelihoods = ALLOCATE(host, double, documents)};
    Arena arena = arena_over(host);
    if (!model_set_topics(host, &model, topics, &assignment->inputs[LDA_ALPHA]) ||
        !fit_topics(assignment, host, &trial) ||
        !frozen_model_build(&model, &arena, &scoring.frozen) ||
        !parallel_for_lanes(workspace_monitor(host), lanes, documents, score_document, &scoring))
        return false;
    double sum = 0;
    for (uint32_t document = 0; document < documents; document++)
        sum += scoring.likelihoods[document];
    search->scores[topics] =
        sum / (double)corpus_tokens(&search->hidden) -
        FIRST_PRICE * HALF_PRICE_AT * repeatable_log(1 + topics / HALF_PRICE_AT);
    return true;
}

static double progress_after(uint32_t trials)
{
    return TRIALS_SHARE * LESSER(trials, EXPECTED_TRIALS) / EXPECTED_TRIALS;
}

static bool try_number(Search *search, double wanted)
{
    uint32_t topics = LESSER(GREATER((uint32_t)llround(wanted), search->least), MAX_CHOSEN_TOPICS);
    if (search->scores[topics] != 0)
        return true;
    Monitor *monitor = workspace_monitor(search->host);
    monitor_set_share(monitor, progress_after(search->trials), progress_after(search->trials + 1));
    search->trials++;
    Workspace *host = workspace_open(devices_cpu(), monitor);
    bool done = host && run_trial(search, host, topics);
    workspace_close(host);
    if (!search->best || search->scores[topics] > search->scores[search->best])
        search->best = topics;
    return done;
}

static bool try_around_best(Search *search, double factor)
{
    double best = search->best;
    return try_number(search, best * factor) &&
           (search->best != best || try_number(search, best / factor));
}

static bool search_numbers(Search *search)
{
    /* Without any subjects the scores are level, and no step would lead down to the least. */
    if (!try_number(search, search->least) || !try_number(search, FIRST_NUMBER))
        return false;
    double factor = 2;
    for (int refinement = 0; refinement <= REFINEMENTS; refinement++) {
        for (uint32_t from = 0; from != search->best;) {
            from = search->best;
            if (!try_around_best(search, factor))
                return false;
        }
        factor = sqrt(factor);
    }
    return true;
}

uint32_t choose_topic_number(Assignment *assignment, const Fit *fit, uint32_t least)
{
    Monitor *monitor = workspace_monitor(assignment->host);
    monitor_enter(monitor, PHASE_COMPUTE);
    Search search = {assignment, fit, workspace_open(devices_cpu(), monitor), .least = least};
    bool done = search.host && hide_words(&search);
    if (done && (least >= MAX_CHOSEN_TOPICS || corpus_tokens(&search.hidden) == 0))
        search.best = least;
    else
        done = done && search_numbers(&search);
    workspace_close(search.host);
    monitor_set_share(monitor, TRIALS_SHARE, 1);
    return done ? search.best : 0;
}
