/* One run of the sampler, from first topics to a model's counts (see fit.c). */
#pragma once

#include "lda/corpus/corpus.h"
#include "lda/parameters.h"

typedef struct Fit {
    const LdaTrainParameters *asked; /* but for its topics and sweeps */
    uint32_t sweeps;
    Corpus *corpus;
    const Vocabulary *vocabulary;
    TopicModel *model; /* has its priors and any history, and gets its counts and more history */

    /* An update starts from this model, whose rows are those of the vocabulary, and may be empty.
     */
    const TopicModel *earlier;
    bool keeps_earlier; /* its tokens count too, and are in the vocabulary's frequencies */

    /* A trial gets each token's topic here. Otherwise the corpus's tokens are released. */
    uint16_t *topics;
} Fit;

/* Gives a model its topics and alpha: those given, which are none, one or all, or the default. */
bool model_set_topics(Workspace *host, TopicModel *model, uint32_t topics, const Input *alpha);

/* The model's arrays are allocated from `lasting`. It releases all of the assignment's device. */
bool fit_topics(Assignment *assignment, Workspace *lasting, const Fit *fit);
