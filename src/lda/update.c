/*
 * An update goes on sampling from an earlier model, with other documents.
 *
 * A model has no documents, only their counts by word and topic. If the table has just the new
 * documents, those counts stay in W, as tokens that never move, and the new ones join them. That
 * is the incremental Gibbs sampler of Song, Lin, Tseng and Sun (2005). If the table has the earlier
 * documents too, keeping the counts would count them twice, so the counts only give the tokens
 * their first topics.
 *
 * A model remembers the least of its documents' fingerprints, which are a random sample of them. A
 * table with most of those is the whole, and the documents that it lacks have been deleted. A model
 * of format 1 has none, and goes by its words: the whole has each at least as often as it does.
 */
#include "lda/update.h"

#include "common/ordering.h"
#include "lda/excerpt.h"
#include "lda/model/top_words.h"
#include "lda/text/word_table.h"

/* Of the model's tokens. Other documents on the same subjects soon have all but a few percent. */
#define MAY_LACK_WITHOUT_FINGERPRINTS 0.01

/* Below this share of the model's documents, repeats are taken for chance, and not mentioned. */
#define NOTED_SHARE 0.05

static double share_of_tokens(const TopicModel *earlier, const Vocabulary *vocabulary)
{
    uint64_t tokens = 0;
    uint64_t repeated = 0;
    for (uint32_t word = 0; word < earlier->words.count; word++) {
        uint64_t total = word_total(earlier, word);
        tokens += total;
        repeated += LESSER(total, vocabulary->frequencies[word]);
    }
    return (double)repeated / (double)tokens;
}

/*
 * It is no more than the share of tokens, since the fingerprints of a model that began in format 1
 * are only those of its updates.
 */
static double share_of_documents(const TopicModel *earlier, const Corpus *corpus,
                                 const Vocabulary *vocabulary)
{
    double of_tokens = share_of_tokens(earlier, vocabulary);
    if (earlier->fingerprint_count == 0)
        return of_tokens >= 1 - MAY_LACK_WITHOUT_FINGERPRINTS ? of_tokens : 0;
    uint32_t found = 0;
    for (uint32_t i = 0; i < earlier->fingerprint_count; i++) {
        uint64_t wanted = earlier->fingerprints[i];
        uint32_t place =
            first_key_not_below(corpus->fingerprints, corpus->fingerprint_count, wanted);
        found += place < corpus->fingerprint_count && corpus->fingerprints[place] == wanted;
    }
    return LESSER((double)found / earlier->fingerprint_count, of_tokens);
}

static bool decide_to_keep(Assignment *assignment, double share)
{
    bool keeps = share <= 0.5;
    Error notice =
        error_make(SQLSTATE_SUCCESS, "the table has about %.0f%% of the model's documents, %s",
                   100 * share, keeps ? "which now count twice" : "so it takes their place");
    error_hint(
        &notice, "%s",
        keeps
            ? "Pass only the new documents, or the option \"earlier\": \"replace\" to forget the others."
            : "If they are new and only read alike, pass the option \"earlier\": \"keep\".");
    if (share >= NOTED_SHARE)
        assignment_add_notice(assignment, &notice);
    return keeps;
}

static bool join_fingerprints(Workspace *host, const Corpus *corpus, bool keeps_own,
                              TopicModel *model)
{
    size_t own = keeps_own ? model->fingerprint_count : 0;
    size_t count = own + LESSER(corpus->fingerprint_count, MAX_FINGERPRINTS);
    uint64_t *both = ALLOCATE(host, uint64_t, count);
    for (size_t i = 0; both && i < count; i++)
        both[i] = i < own ? model->fingerprints[i] : corpus->fingerprints[i - own];
    if (!both || !workspace_sort_unique(host, both, &count, 64))
        return false;
    model->fingerprints = both;
    model->fingerprint_count = LESSER(count, MAX_FINGERPRINTS);
    return true;
}

/* A seed goes when no token of its word is left. */
static void renumber_seeds(const uint32_t *numbers, TopicModel *model, Vocabulary *vocabulary)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < model->seed_count; i++) {
        SeedWord seed = {numbers[model->seeds[i].word], model->seeds[i].topic};
        if (seed.word != NO_WORD)
            model->seeds[kept++] = seed;
    }
    vocabulary->seeds = model->seeds;
    vocabulary->seed_count = model->seed_count = kept;
}

static bool add_earlier_tokens(Monitor *monitor, const TopicModel *earlier, const Corpus *corpus,
                               Vocabulary *vocabulary)
{
    uint64_t tokens = corpus_tokens(corpus);
    for (uint32_t word = 0; word < earlier->words.count; word++) {
        uint64_t total = word_total(earlier, word);
        tokens += total;
        vocabulary->frequencies[word] += total;
    }
    return tokens <= MAX_CORPUS_TOKENS ||
           monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED,
                          "To drop the model's own, pass the option \"earlier\": \"replace\".",
                          "the model and the documents have %llu tokens, and may have %llu",
                          (unsigned long long)tokens, (unsigned long long)MAX_CORPUS_TOKENS);
}

/* A copy of the model's rows, in the order of the new numbers. */
static TopicModel *renumber_rows(Workspace *host, const TopicModel *earlier,
                                 const uint32_t *numbers, Names words)
{
    const uint32_t *starts = earlier->row_starts;
    TopicModel *copy = UPLOAD(host, TopicModel, earlier, 1);
    if (!copy)
        return NULL;
    copy->words = words;
    copy->row_starts = ALLOCATE_ZEROED(host, uint32_t, words.count + 1);
    copy->counts = ALLOCATE(host, TopicCount, starts[earlier->words.count]);
    if (!copy->row_starts || !copy->counts)
        return NULL;
    for (uint32_t word = 0; word < earlier->words.count; word++)
        if (numbers[word] != NO_WORD)
            copy->row_starts[numbers[word] + 1] = starts[word + 1] - starts[word];
    uint32_t entries;
    if (!workspace_accumulate(host, copy->row_starts, words.count + 1, &entries))
        return NULL;
    for (uint32_t word = 0; word < earlier->words.count; word++)
        if (numbers[word] != NO_WORD)
            memcpy(copy->counts + copy->row_starts[numbers[word]], earlier->counts + starts[word],
                   (starts[word + 1] - starts[word]) * sizeof(TopicCount));
    return copy;
}

bool plan_update(Assignment *assignment, const TopicModel *earlier, Vocabulary *vocabulary,
                 Fit *fit)
{
    Workspace *host = assignment->host;
    Monitor *monitor = workspace_monitor(host);
    if (fit->sweeps > MAX_SWEEPS - model_iterations(earlier))
        return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED, "Train a new model.",
                              "the model has had %u iterations, and may have %u in all",
                              model_iterations(earlier), MAX_SWEEPS);
    EarlierCounts asked = fit->asked->earlier;
    fit->keeps_earlier =
        asked == EARLIER_AUTO
            ? decide_to_keep(assignment, share_of_documents(earlier, fit->corpus, vocabulary))
            : asked == EARLIER_KEEP;
    if (fit->keeps_earlier && !add_earlier_tokens(monitor, earlier, fit->corpus, vocabulary))
        return false;
    const uint32_t *numbers = corpus_rank_words(host, fit->corpus, vocabulary);
    fit->earlier = numbers ? renumber_rows(host, earlier, numbers, vocabulary->words) : NULL;
    if (!fit->earlier)
        return false;

    uint64_t documents = (uint64_t)fit->corpus->documents + fit->keeps_earlier * earlier->documents;
    TextRules rules = fit->model->rules;
    *fit->model = *earlier;
    fit->model->rules = rules;
    fit->model->words = vocabulary->words;
    fit->model->documents = LESSER(documents, UINT32_MAX);
    renumber_seeds(numbers, fit->model, vocabulary);
    return join_fingerprints(host, fit->corpus, fit->keeps_earlier, fit->model);
}
