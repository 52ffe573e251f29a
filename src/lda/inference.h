/* Applies a model to a corpus, a batch of documents at a time. model/mixture.h has the method. */
#pragma once

#include "engine/threads.h"
#include "lda/corpus/corpus.h"
#include "lda/ops.h"
#include "lda/parameters.h"

/* A warp takes a whole document, so a GPU needs a few thousand of them. */
#define GPU_MIXES_FROM_TOKENS 300000

typedef struct Inference {
    Assignment *assignment;
    TopicModel model;
    Corpus corpus;
    FrozenModel frozen; /* on the host */

    Range batch;
    uint32_t batch_documents; /* at most */
    uint64_t batch_tokens;    /* likewise, unless one document has more */
    MixtureBatch mixtures;
    Scratch items;
    Scratch scratch;
} Inference;

/* An Algorithm's `estimate`, which leaves the Inference as what is unpacked. */
bool inference_unpack(Assignment *assignment, uint64_t *tokens);

#define APPLYING_TOPICS                                                                            \
    .inputs = MODEL_INPUTS, .estimate = inference_unpack, .gpu_pays_from = GPU_MIXES_FROM_TOKENS

/* For its `run`. */
bool inference_start(Inference *inference);

/* Makes the next batch of documents into bags of words. This reorders their words in the corpus. */
bool inference_next_batch(Inference *inference);

/* Infers the mixtures of the batch. */
bool inference_mix(Inference *inference);

/* The two measures of how well the model fits are NaN if the documents have nothing to measure. */

/* By document completion: half of each document gives its mixture, which predicts the rest. */
bool measure_perplexity(Inference *inference, double *perplexity);

/* The mean, over the topics with tokens and the pairs of their ten top words, of NPMI. */
bool measure_coherence(Workspace *host, const TopicModel *model, const Corpus *corpus,
                       double *npmi);

/* Replaces the frozen model's arrays by copies on a device. */
bool frozen_model_upload(Workspace *device, const TopicModel *model, FrozenModel *frozen);
