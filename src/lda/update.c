/*
 * An update goes on sampling from an earlier model, with other documents.
 *
 * A model has no documents, only their counts by word and topic. If the table has just the new
 * documents, those counts stay in W, as tokens that never move, and the new ones join them. That
 * is the incremental Gibbs sampler of Song, Lin, Tseng and Sun (2005). If the table has the earlier
 * documents too, keeping the counts would count them twice, so the counts only give the tokens
 * their first topics.
 *
 * The words tell which table it is: one with the earlier documents has every word at least as
 * often as the model does. If a much larger table of other documents passes that test, it loses
 * the model nothing that it does not bring itself.
 */
#include "lda/update.h"

#include "lda/excerpt.h"
#include "lda/model/top_words.h"
#include "lda/text/word_table.h"

/* Of the model's tokens, since a few documents may have been edited or deleted. */
#define MAY_LACK 0.01

static bool repeats_earlier(const TopicModel *earlier, const Vocabulary *vocabulary)
{
    uint64_t tokens = 0;
    uint64_t lacking = 0;
    for (uint32_t word = 0; word < earlier->words.count; word++) {
        uint64_t total = word_total(earlier, word);
        tokens += total;
        lacking += total - LESSER(total, vocabulary->frequencies[word]);
    }
    return (double)lacking <= MAY_LACK * (double)tokens;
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

bool plan_update(Workspace *host, const TopicModel *earlier, Vocabulary *vocabulary, Fit *fit)
{
    Monitor *monitor = workspace_monitor(host);
    if (fit->sweeps > MAX_SWEEPS - model_iterations(earlier))
        return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED, "Train a new model.",
                              "the model has had %u iterations, and may have %u in all",
                              model_iterations(earlier), MAX_SWEEPS);
    EarlierCounts asked = fit->asked->earlier;
    fit->keeps_earlier =
        asked == EARLIER_AUTO ? !repeats_earlier(earlier, vocabulary) : asked == EARLIER_KEEP;
    if (fit->keeps_earlier && !add_earlier_tokens(monitor, earlier, fit->corpus, vocabulary))
        return false;
    const uint32_t *numbers = corpus_rank_words(host, fit->corpus, vocabulary);
    fit->earlier = numbers ? renumber_rows(host, earlier, numbers, vocabulary->words) : NULL;

    uint64_t documents = (uint64_t)fit->corpus->documents + fit->keeps_earlier * earlier->documents;
    TextRules rules = fit->model->rules;
    *fit->model = *earlier;
    fit->model->rules = rules;
    fit->model->words = vocabulary->words;
    fit->model->documents = LESSER(documents, UINT32_MAX);
    return fit->earlier != NULL;
}
