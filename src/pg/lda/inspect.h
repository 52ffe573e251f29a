/* Showing a model's topics. */
#pragma once

#include "fmgr.h"
#include "lda/model/topic_model.h"

/* How many words to show for each topic. NULL gives as many as any vocabulary has. */
uint32_t words_argument(NullableDatum argument);

/*
 * A topic with no tokens lists no words. Any other is a distribution over the whole vocabulary, so
 * its list goes on with words that it has no token of, unless it is a list of keywords.
 */
typedef struct WordList {
    uint32_t words; /* for each topic, at most */
    double relevance;
    bool is_of_keywords; /* which have their lift too */
} WordList;

/* Rows of topic, rank, word and probability, for a function that has called InitMaterializedSRF. */
void store_top_words(FunctionCallInfo fcinfo, const TopicModel *model, WordList list);
