/* Starts that are not random: from seed words, and from an earlier model. */
#pragma once

#include "lda/sampler.h"

/* How many topics there are up to the last one that has seed words. */
uint32_t seeded_topics(const Vocabulary *vocabulary);

/* Sets a plan's pins and documents' topics, if its vocabulary has seed words. */
bool plan_seeds(Workspace *host, SamplerPlan *plan);

/* Draws each token's topic from its word's row. The tokens of words with none stay as they are. */
bool start_from_model(Sampler *sampler, const TopicModel *earlier);
