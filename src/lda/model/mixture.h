/*
 * Inference: a document's mixture of topics, under a model that stays fixed.
 *
 * The method is expectation maximization. A topic's mass is its expected number of the document's
 * tokens, plus its alpha. Each round shares every word's tokens among the topics, in proportion to
 * phi times the last round's mass, and adds alpha. That climbs a concave function, so there is one
 * answer and no random number, which sampling would need.
 *
 * Phi is (count + beta) / (the topic's tokens + V beta). The counts are sparse, and beta's part is
 * the same for every word, so a word costs only as much as it has topics.
 *
 * A warp of a GPU and a thread of a CPU add in the same order, so a mixture has the same bits on
 * both, and in a backend.
 */
#pragma once

#include <math.h>

#include "common/cancel.h"
#include "lda/model/topic_model.h"

#define MAX_MIXING_ROUNDS 100
#define MIXING_TOLERANCE 1e-3 /* rounds end when one moves less of the tokens than this */
#define WARP_LANES 32

/* What inference needs of a model. */
typedef struct FrozenModel {
    uint32_t topic_count;
    double beta;
    const double *alpha;
    const double *inverse; /* 1 / (a topic's tokens + V beta) */
    const uint32_t *row_starts;
    const TopicCount *counts;
} FrozenModel;

typedef struct BagItem {
    uint32_t word;
    uint32_t count;
} BagItem;

bool frozen_model_build(const TopicModel *model, const Arena *arena, FrozenModel *frozen);

/*
 * Sorts the words and counts them into `bag`, which has room for `count`. Returns how many differ.
 */
uint32_t bag_of_words(uint32_t *words, uint32_t count, BagItem *bag);

/*
 * WARP_SUM adds up `term` for each i below `count`, into WARP_LANES partial sums that are then
 * added in pairs. The CPU imitates that order.
 */
#define WARP_WAIT() GPU_OR_CPU(__syncwarp(), (void)0)
#ifdef __CUDACC__
inline __device__ double sum_of_lanes(double sum)
{
    for (int half = WARP_LANES / 2; half; half /= 2)
        sum += __shfl_xor_sync(~0U, sum, half);
    return sum;
}
#endif
#ifdef __CUDA_ARCH__
#define FOR_EACH_IN_WARP(i, count)                                                                 \
    for (uint32_t i = threadIdx.x % WARP_LANES; i < (count); i += WARP_LANES)
#define WARP_SUM(sum, i, count, term)                                                              \
    do {                                                                                           \
        (sum) = 0;                                                                                 \
        FOR_EACH_IN_WARP (i, count)                                                                \
            (sum) += (term);                                                                       \
        (sum) = sum_of_lanes(sum);                                                                 \
    } while (0)
#else
#define FOR_EACH_IN_WARP(i, count) for (uint32_t i = 0; i < (count); i++)
#define WARP_SUM(sum, i, count, term)                                                              \
    do {                                                                                           \
        double parts[WARP_LANES] = {0};                                                            \
        FOR_EACH_IN_WARP (i, count)                                                                \
            parts[i % WARP_LANES] += (term);                                                       \
        (sum) = sum_in_pairs(parts);                                                               \
    } while (0)
#endif

PORTABLE double sum_in_pairs(double *parts)
{
    for (int half = WARP_LANES / 2; half; half /= 2)
        for (int i = 0; i < half; i++)
            parts[i] += parts[i + half];
    return parts[0];
}

/* The word's probability, times the sum of the masses. `scaled` has each mass times its inverse. */
PORTABLE double word_probability(const FrozenModel *frozen, uint32_t word, const double *scaled,
                                 double scaled_sum)
{
    const TopicCount *row = frozen->counts + frozen->row_starts[word];
    uint32_t entries = frozen->row_starts[word + 1] - frozen->row_starts[word];
    double sum;
    WARP_SUM(sum, i, entries, scaled[row[i].topic] * row[i].count);
    return sum + frozen->beta * scaled_sum;
}

PORTABLE double scale_masses(const FrozenModel *frozen, const double *masses, double *scaled)
{
    double sum;
    WARP_SUM(sum, topic, frozen->topic_count,
             scaled[topic] = masses[topic] * frozen->inverse[topic]);
    WARP_WAIT();
    return sum;
}

PORTABLE double replace_mass(double *mass, double value)
{
    double change = fabs(value - *mass);
    *mass = value;
    return change;
}

/* A round's running sums. Both arrays have a number for each topic. */
typedef struct MixingRound {
    double *scaled; /* the masses, times their inverses */
    double *gains;
    double scaled_sum;
    double gain_of_all; /* beta's part, which every topic gets */
    double tokens;
} MixingRound;

/* Round 0 initializes `masses`, and `spare` has room for two numbers for each topic. */
PORTABLE MixingRound round_begin(const FrozenModel *frozen, uint32_t round, double *masses,
                                 double *spare)
{
    MixingRound sums = {spare, spare + frozen->topic_count, 0, 0, 0};
    FOR_EACH_IN_WARP (topic, frozen->topic_count) {
        sums.gains[topic] = 0;
        if (round == 0)
            masses[topic] = frozen->alpha[topic];
    }
    sums.scaled_sum = scale_masses(frozen, masses, sums.scaled);
    return sums;
}

/* Returns whether another round is needed. */
PORTABLE bool round_end(const FrozenModel *frozen, uint32_t round, const MixingRound *sums,
                        double *masses)
{
    double change;
    WARP_SUM(change, topic, frozen->topic_count,
             replace_mass(&masses[topic],
                          sums->scaled[topic] * (sums->gains[topic] + sums->gain_of_all) +
                              frozen->alpha[topic]));
    return change > 2 * MIXING_TOLERANCE * sums->tokens && round + 1 < MAX_MIXING_ROUNDS;
}

#ifndef __CUDACC__
/* One round on a CPU. kernels/lda/mixtures.cu has a GPU's. */
PORTABLE bool mixture_improve(const FrozenModel *frozen, const BagItem *bag, uint32_t items,
                              uint32_t round, double *masses, double *spare)
{
    MixingRound sums = round_begin(frozen, round, masses, spare);
    for (const BagItem *item = bag; item < bag + items; item++) {
        allow_cancel();
        double gain =
            item->count / word_probability(frozen, item->word, sums.scaled, sums.scaled_sum);
        const TopicCount *row = frozen->counts + frozen->row_starts[item->word];
        uint32_t entries = frozen->row_starts[item->word + 1] - frozen->row_starts[item->word];
        for (uint32_t i = 0; i < entries; i++)
            sums.gains[row[i].topic] += gain * row[i].count;
        sums.gain_of_all += gain * frozen->beta;
        sums.tokens += item->count;
    }
    return round_end(frozen, round, &sums, masses);
}
#endif
