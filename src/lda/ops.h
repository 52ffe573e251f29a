/* The steps that the CPU and the GPU each implement in their own way, for RUN_PASS. */
#pragma once

#include "engine/pass.h"
#include "lda/model/mixture.h"
#include "lda/model/shares.h"
#include "lda/sweep.h"

BEGIN_C_LINKAGE

/* A step of a sweep. `scratch` belongs to the device, and is zeroed at first. */
typedef bool SweepStep(Workspace *workspace, const Sweep *sweep, Scratch *scratch);

/* Copies cells of W from another device, and adds them to `sum` unless that is NULL. */
typedef struct CountTransfer {
    const Device *source;
    const uint32_t *from;
    uint32_t *to;
    uint32_t *sum;
    size_t cells;
} CountTransfer;

typedef bool TransferCounts(Workspace *workspace, const CountTransfer *transfer);

/* Where a document's distinct words are among the batch's items. */
typedef struct BagOfWords {
    uint32_t first;
    uint32_t items;
} BagOfWords;

/*
 * A batch of documents whose mixtures are wanted. The bags and their items are on the host, and the
 * model and the masses on the device.
 */
typedef struct MixtureBatch {
    FrozenModel frozen;
    uint32_t documents;
    uint32_t item_capacity;
    BagOfWords *bags;
    BagItem *items;
    double *masses; /* the result: a mass for each document and topic */
} MixtureBatch;

typedef bool MixDocuments(Workspace *workspace, const MixtureBatch *mixtures, Scratch *scratch);

typedef struct TopicRanking {
    const double *masses;
    uint32_t topic_count;
    uint32_t top;
    TopicShare *shares; /* `top` for each document */
} TopicRanking;

PORTABLE void rank_topics(const TopicRanking *ranking, size_t document)
{
    best_shares(ranking->masses + document * ranking->topic_count, ranking->topic_count,
                ranking->shares + document * ranking->top, ranking->top);
}

#define MIXTURE_PASSES(PASS) PASS(INDEX, rank_topics, TopicRanking)
MIXTURE_PASSES(DECLARE_PASS)

/* Summarizes each word's row of W. The other steps of a sweep are for its current chunk. */
SweepStep cpu_summarize_words, gpu_summarize_words;
SweepStep cpu_tag_tokens, gpu_tag_tokens;     /* puts topics into the tags */
SweepStep cpu_rebuild_rows, gpu_rebuild_rows; /* makes D, and puts its counts into the tags */
SweepStep cpu_draw_topics, gpu_draw_topics;
SweepStep cpu_count_tokens, gpu_count_tokens; /* adds them to `next` */
TransferCounts cpu_transfer_counts, gpu_transfer_counts;
MixDocuments cpu_mix_documents, gpu_mix_documents;

END_C_LINKAGE
