/* A model and the documents that it is applied to, whose mixtures come a batch at a time. */
#pragma once

#include "engine/threads.h"
#include "lda/corpus.h"
#include "lda/ops.h"

/* A warp takes a whole document, so a GPU needs a few thousand of them. */
#define GPU_MIXES_FROM_TOKENS 300000

typedef struct Inference {
    Assignment *assignment;
    TopicModel model;
    Corpus corpus;
    Mixer mixer; /* on the host */

    Range batch;
    uint32_t batch_documents; /* at most */
    Mixing mixing;
    Scratch items;
    Scratch scratch;
} Inference;

/* An Algorithm's `unpack` and `build`. The second returns the Inference. */
bool inference_unpack(Assignment *assignment, Input *input);
void *inference_build(Assignment *assignment, Input *input);

/* For its `start`. */
bool inference_start(Inference *inference);

/* Fills the bags of the documents after the last batch. This reorders their words. */
bool inference_next_batch(Inference *inference);

/* Turns the bags into masses. */
bool inference_mix(Inference *inference);

/* Points the mixer at copies on a device. */
bool mixer_upload(Workspace *device, const TopicModel *model, Mixer *mixer);

/* By the document's place in the batch. */
static inline const double *inference_masses(const Inference *inference, size_t place)
{
    return inference->mixing.masses + place * inference->model.topic_count;
}
