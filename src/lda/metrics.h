/* How well a model fits some documents. A value is NaN if they have nothing to measure. */
#pragma once

#include "lda/inference.h"

/* By document completion: half of each document gives its mixture, which predicts the rest. */
bool measure_perplexity(Inference *inference, double *perplexity);

/* The mean, over the topics and the pairs of their ten top words, of NPMI across the documents. */
bool measure_coherence(Workspace *host, const TopicModel *model, const Corpus *corpus,
                       double *npmi);
