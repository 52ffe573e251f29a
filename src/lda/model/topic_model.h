/* A topic model in memory. */
#pragma once

#include "lda/text/text_rules.h"

#define MAX_TOPICS 16384
#define MAX_SWEEPS 1000000
#define MAX_VOCABULARY ((uint32_t)1 << 24)
#define MAX_CORPUS_TOKENS ((uint64_t)UINT32_MAX)
#define MAX_FINGERPRINTS 256 /* which gives a share of the documents to within 3% */
#define MIN_ALPHA 1e-5
#define MAX_ALPHA 100.0
#define MIN_BETA 1e-6
#define MAX_BETA 100.0

/* How many of a word's tokens one topic has. */
typedef struct TopicCount {
    uint32_t topic;
    uint32_t count;
} TopicCount;

/* A word whose tokens are pinned to a topic. */
typedef struct SeedWord {
    uint32_t word;
    uint32_t topic; /* from 0 */
} SeedWord;

typedef struct Checkpoint {
    uint32_t iteration;
    double log_likelihood; /* of the words and topics jointly, for each token */
    double alpha_sum;
} Checkpoint;

/*
 * Strings are in UTF-8. Word v's row is `counts[row_starts[v]]` up to `row_starts[v + 1]`: at
 * least one entry, by rising topic, and none of them zero. Words come by falling frequency.
 */
typedef struct TopicModel {
    uint32_t format_version; /* of the bytes that it was read from, if it was */
    TextRules rules;
    const char *options; /* as given, in JSON; or "" */
    uint32_t topic_count;
    double *alpha; /* for each topic */
    double beta;
    uint32_t documents;
    Names words;
    uint32_t *row_starts;
    TopicCount *counts;
    uint32_t checkpoint_count;
    Checkpoint *checkpoints; /* by rising iteration; the last is the model's own */

    /* These are for an update. A model of format 1 has neither. */
    uint32_t seed_count;
    SeedWord *seeds;
    uint32_t fingerprint_count;
    uint64_t *fingerprints; /* the least of its documents', rising */
} TopicModel;

static inline uint32_t model_iterations(const TopicModel *model)
{
    return model->checkpoint_count ? model->checkpoints[model->checkpoint_count - 1].iteration : 0;
}
