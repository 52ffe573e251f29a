/* Showing a model's topics. */
#pragma once

#include "fmgr.h"
#include "lda/model/topic_model.h"

/* How many words to show for each topic. NULL gives as many as any vocabulary has. */
uint32_t words_argument(NullableDatum argument);

/* Rows of topic, rank, word and probability, for a function that has called InitMaterializedSRF. */
void store_top_words(FunctionCallInfo fcinfo, const TopicModel *model, uint32_t words);
