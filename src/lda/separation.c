/*
 * A model of two topics, for the tokens of one topic or of a pair.
 *
 * It is fitted by zero-order collapsed variational Bayes, or CVB0 (Asuncion, Welling, Smyth and
 * Teh, 2009). That has the Gibbs sampler's formula, but a token is shared between the topics in
 * proportion to their weights, and not drawn. It settles in far fewer rounds than sampling does.
 *
 * The gain is in how well each token is predicted from all the others. The sampler's joint
 * likelihood would not do: it charges for every token whose topic is in doubt, and so prefers one
 * topic to two true ones that share their documents.
 */
#include "lda/separation.h"

#include "common/repeatable_math.h"

/*
 * These are far above a model's alpha and beta. Two halves of one topic are expected to share words
 * and documents, and under a sparse prior every rare word would seem to tell them apart.
 */
#define DOCUMENT_PRIOR 0.5F
#define WORD_PRIOR 0.25F

typedef struct Totals {
    double second;
    uint32_t words; /* that have a token */
} Totals;

static uint32_t document_end(const TwoTopics *two, uint32_t first)
{
    uint32_t end = first;
    while (end < two->count && two->tokens[end].document == two->tokens[first].document)
        end++;
    return end;
}

static Totals count_tokens(const TwoTopics *two)
{
    Totals totals = {0};
    for (const SoftToken *token = two->tokens; token < two->tokens + two->count; token++) {
        totals.words += two->words[token->word].tokens++ == 0;
        two->words[token->word].second += token->share;
        totals.second += token->share;
    }
    return totals;
}

double separation_count(const TwoTopics *two)
{
    return count_tokens(two).second;
}

/* Rounding may leave a count a hair outside of its range. */
static float within(float count, float most)
{
    return LESSER(GREATER(count, 0.0F), most);
}

/*
 * The document's counts and the totals stay as they were before it, so that the processor can work
 * on several tokens at once. With `gain`, it adds theirs to that.
 */
static inline void improve_document(const TwoTopics *two, SoftToken *tokens, uint32_t length,
                                    Totals *totals, double *gain)
{
    const double prior_sum = (double)WORD_PRIOR * totals->words;
    const float per_first = (float)(1 / (GREATER(two->count - totals->second, 0.0) + prior_sum));
    const float per_second = (float)(1 / (GREATER(totals->second, 0.0) + prior_sum));
    const float others = (float)(length - 1);
    float in_document = 0;
    for (uint32_t i = 0; i < length; i++)
        in_document += tokens[i].share;
    float change = 0;
    for (SoftToken *token = tokens; token < tokens + length; token++) {
        WordShares *word = &two->words[token->word];
        float of_document = within(in_document - token->share, others);
        float of_word = within(word->second - token->share, word->tokens - 1);
        float second = (of_document + DOCUMENT_PRIOR) * (of_word + WORD_PRIOR) * per_second;
        float first = (others - of_document + DOCUMENT_PRIOR) *
                      (word->tokens - 1 - of_word + WORD_PRIOR) * per_first;
        if (gain) {
            double by_one = (word->tokens - 1 + 2 * WORD_PRIOR) / (two->count + 2 * prior_sum);
            *gain += repeatable_log((first + second) / (others + 2 * DOCUMENT_PRIOR) / by_one);
        }
        float share = second / (first + second);
        word->second += share - token->share;
        change += share - token->share;
        token->share = share;
    }
    totals->second += change;
}

double separation_fit(Monitor *monitor, const TwoTopics *two, int rounds)
{
    Totals totals = count_tokens(two);
    double gain = 0;
    for (int round = 1; round <= rounds && monitor_running(monitor); round++)
        for (uint32_t first = 0, end; first < two->count; first = end) {
            end = document_end(two, first);
            improve_document(two, two->tokens + first, end - first, &totals,
                             round == rounds ? &gain : NULL);
        }
    for (uint32_t i = 0; i < two->count; i++)
        two->words[two->tokens[i].word] = (WordShares){0};
    return gain;
}
