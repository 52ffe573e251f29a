/*
 * Estimates alpha, the Dirichlet prior of a document's topics, by Minka's fixed-point iteration.
 *
 * With psi for the digamma function and A for the sum of alpha, each round multiplies alpha[k] by
 * the sum over documents of psi(alpha[k] + D[k]) - psi(alpha[k]), divided by the sum over documents
 * of psi(A + length) - psi(A).
 *
 * Both sums depend only on how many documents have each count. So a sweep collects a histogram for
 * each topic, and the rounds take no time that grows with the corpus. For a small count, the
 * difference of digammas is a short sum of reciprocals. Larger counts share buckets, for which a
 * logarithm is close enough. The histograms are integers and the logarithm is the project's own, so
 * the estimate is the same everywhere.
 */
#include "lda/sampler.h"

#include "lda/likelihood.h"

#define ROUNDS 8

void count_lengths(const Corpus *corpus, uint32_t lengths[COUNT_BUCKETS])
{
    memset(lengths, 0, COUNT_BUCKETS * sizeof *lengths);
    for (uint32_t document = 0; document < corpus->documents; document++)
        lengths[bucket_of(corpus_length(corpus, document))]++;
}

static double middle_of(uint32_t bucket)
{
    double width = 1 << (bucket / 16 - 2);
    return (16 + bucket % 16) * width + (width - 1) / 2;
}

/* The sum of digamma(x + count) - digamma(x) over a histogram of counts. */
static double digamma_differences(double x, const uint32_t *buckets)
{
    uint32_t end = COUNT_BUCKETS;
    while (end > 0 && buckets[end - 1] == 0)
        end--;
    double rise = 0;
    double sum = 0;
    for (uint32_t count = 1; count < LESSER(end, EXACT_COUNTS); count++) {
        rise += 1 / (x + (count - 1));
        sum += buckets[count] * rise;
    }
    /* For arguments this large, digamma(y) is nearly log(y - 1/2). */
    for (uint32_t bucket = EXACT_COUNTS; bucket < end; bucket++)
        if (buckets[bucket])
            sum +=
                buckets[bucket] *
                (rise + repeatable_log((x + middle_of(bucket) - 0.5) / (x + EXACT_COUNTS - 1.5)));
    return sum;
}

void improve_alpha(double *alpha, uint32_t topics, const uint32_t *histogram,
                   const uint32_t lengths[COUNT_BUCKETS])
{
    for (int round = 0; round < ROUNDS; round++) {
        double sum = 0;
        for (uint32_t topic = 0; topic < topics; topic++)
            sum += alpha[topic];
        double of_all = digamma_differences(sum, lengths);
        for (size_t topic = 0; topic < topics; topic++) {
            double better = alpha[topic] *
                            digamma_differences(alpha[topic], histogram + topic * COUNT_BUCKETS) /
                            of_all;
            alpha[topic] = LESSER(GREATER(better, MIN_ALPHA), MAX_ALPHA);
        }
    }
}
